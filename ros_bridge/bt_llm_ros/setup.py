"""How colcon builds the bridge."""

from glob import glob

from setuptools import find_packages, setup

setup(
    name="bt_llm_ros",
    version="0.1.0",
    packages=find_packages(),
    package_data={"bt_llm_ros.bindings": ["shipped/*.yaml"], "bt_llm_ros.setup": ["*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bt_llm_ros"]),
        ("share/bt_llm_ros", ["package.xml"]),
        ("share/bt_llm_ros/launch", glob("launch/*.xml")),
    ],
    entry_points={"console_scripts": ["bt-llm = bt_llm.cli.main:main"]},
)
