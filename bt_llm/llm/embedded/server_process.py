"""llama.cpp's server, as a program that lives until its standard input closes.

It has a process to itself because it takes over SIGINT and SIGTERM, and because a crash in it
must not take down the program that is driving a robot.
"""

import json
import os
import sys

import xllamacpp

# Progress is reported, and a cancel is heard, after each batch. On a CPU, more is no quicker.
_BATCH_TOKENS_A_THREAD = 16


def main() -> None:
    """Read the settings as a line of JSON, print the address, and serve."""
    settings = json.loads(sys.stdin.readline())
    params = xllamacpp.CommonParams()
    params.model.path = settings["model"]
    params.slot_save_path = settings["prefixes"] + os.sep
    params.api_keys = [settings["key"]]
    params.hostnames = ["127.0.0.1"]
    params.n_parallel = settings["slots"]
    params.n_ctx = settings["context"] * settings["slots"]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    if not xllamacpp.get_device_info()[1:]:  # the CPU is the only device
        params.n_batch = params.n_ubatch = max(settings["threads"], 2) * _BATCH_TOKENS_A_THREAD
        # It is slower at what we do most: a few tokens after a long prompt.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.swa_full = True  # or a model with a sliding window could not go back to a saved prompt
    params.cache_ram_mib = 0
    params.ui = False
    params.warmup = False
    params.fit_params = False
    params.verbosity = 1
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.read()
    os._exit(0)  # an orderly shutdown would wait for a reply that nobody wants any more


if __name__ == "__main__":
    main()
