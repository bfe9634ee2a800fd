"""Downloads models into the user's cache. A file gets its final name only once it is complete."""

import os
import re
import shutil
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import platformdirs

from bt_llm.errors import InvalidInputError, UnreachableError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_WEIGHTS = ["model*.safetensors", "tokenizer*.json", "*.jinja"]
_DEFAULT_ROUNDING = "-Q4_K_M"  # in its file's name, since the resolver's thresholds are set for it
_DEFAULT_SIZE = " (Apache-2.0; 6.2 GB to download, 1.9 GB once converted)"
_PART = re.compile(r"(.*)-\d{5}-of-(\d{5})\.gguf")  # as llama.cpp names them
_GATED = (
    "its owner restricts it. Ask for access at https://huggingface.co/{}, and then log in with "
    "`hf auth login`, or set HF_TOKEN"
)
_UNKNOWN = "there is no such model. If it is private, log in with `hf auth login`, or set HF_TOKEN"


def parts_of(name: str) -> list[str]:
    """Return the names of all files of a GGUF model, given that of any."""
    if not (part := _PART.fullmatch(name)) or not int(part[2]):
        return [name]
    return [f"{part[1]}-{n:05}-of-{part[2]}.gguf" for n in range(1, int(part[2]) + 1)]


def files_of(model: Path) -> list[Path]:
    """Return the files of a GGUF model on disk, or raise InvalidInputError if one is missing."""
    files = [model.with_name(name) for name in parts_of(model.name)]
    for file in (file for file in files if not file.exists()):
        raise InvalidInputError(f"{model}: the model has {len(files)} parts, and lacks {file.name}")
    return files


def cache_folder(name: str) -> Path:
    """Return the cache's subfolder of this name, making it if need be."""
    folder = Path(os.environ.get("BT_LLM_CACHE") or platformdirs.user_cache_dir("bt-llm")) / name
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise InvalidInputError(
            f"cannot make the cache {folder}: {error.strerror}. Set BT_LLM_CACHE to another folder"
        ) from None
    return folder


def fetch(reference: str, say: Callable[[str], None]) -> Path:
    """Return the GGUF file for `owner/name` or `owner/name/file.gguf`, downloading it once."""
    reference = parts_of(reference)[0]
    stem = reference.removesuffix(".gguf").replace("/", "--")
    stem += _DEFAULT_ROUNDING if reference == DEFAULT_MODEL else ""
    target = cache_folder("models") / f"{stem}.gguf"
    return _once(reference, target, partial(_install, reference, say=say), say)


def _once(
    reference: str, target: Path, install: Callable[[Path], None], say: Callable[[str], None]
) -> Path:
    """Return `target`, after installing it unless this or another process has done so."""
    if target.exists():
        return target
    import filelock

    lock = filelock.FileLock(f"{target}.lock")
    try:
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            say(f"Waiting for another process that is fetching {reference}.")
            lock.acquire()
        if not target.exists():
            install(target)
    except OSError as error:
        raise UnreachableError(f"cannot store {reference} in {target.parent}: {error}") from None
    finally:
        lock.release()
    return target


def fetch_weights(reference: str, say: Callable[[str], None]) -> Path:
    """Return the folder of an unconverted checkpoint, given a folder or `owner/name`."""
    from bt_llm.llm.embedded.convert import read_config

    if (folder := Path(reference).expanduser()).is_dir():
        read_config(folder, reference)
        return folder
    return _fetch_folder(reference, say, partial(_download_weights, reference))


def fetch_encoder(say: Callable[[str], None]) -> Path:
    """Return the folder of the sentence encoder, downloading it once."""
    return _fetch_folder(ENCODER, say, lambda work, say: _download(ENCODER, work, _WEIGHTS, say))


def _fetch_folder(
    reference: str,
    say: Callable[[str], None],
    download: Callable[[Path, Callable[[str], None]], None],
) -> Path:
    def install(target: Path) -> None:
        say(f"Downloading {reference} from huggingface.co into {target.parent}, this once.")
        download(work := target.with_name(f"{target.name}.download"), say)
        work.replace(target)

    return _once(reference, cache_folder("weights") / reference.replace("/", "--"), install, say)


def _download_weights(repository: str, folder: Path, say: Callable[[str], None]) -> None:
    from bt_llm.llm.embedded.convert import read_config

    _download(repository, folder, ["config.json"], say)
    read_config(folder, repository)  # refuse an unknown architecture before the long download
    _download(repository, folder, _WEIGHTS, say)


def _install(reference: str, target: Path, say: Callable[[str], None]) -> None:
    from bt_llm.llm.embedded.convert import convert

    owner, name, *inside = reference.split("/")
    repository = f"{owner}/{name}"
    work = target.with_suffix(".download")
    size = _DEFAULT_SIZE if reference == DEFAULT_MODEL else ""
    say(f"Downloading {reference} from huggingface.co into {target.parent}{size}, this once.")
    if inside:
        names = parts_of("/".join(inside))
        _download(repository, work, names, say)
        for missing in (name for name in names if not (work / name).exists()):
            raise InvalidInputError(f"{repository} has no file {missing}")
    else:
        _download_weights(repository, work, say)
        say("Converting it for llama.cpp.")
        names = ["converted.gguf"]
        convert(work, work / names[0], repository)
    # The first part goes last, as it is the sign that the model is complete.
    for name, final in reversed(list(zip(names, parts_of(target.name), strict=True))):
        (work / name).replace(target.with_name(final))
    shutil.rmtree(work)


def _download(
    repository: str, folder: Path, patterns: list[str], say: Callable[[str], None]
) -> None:
    """Download the files that match, each with a progress bar. Complete ones are skipped."""
    from huggingface_hub import hf_hub_download, list_repo_files
    from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError

    for leftover in folder.rglob("*.incomplete"):
        leftover.unlink()
    try:
        for file in list_repo_files(repository):
            if any(fnmatch(file, pattern) for pattern in patterns):
                say(f"  {file}")
                hf_hub_download(repository, file, local_dir=folder)
    except (RepositoryNotFoundError, HFValidationError) as error:
        cause = _GATED.format(repository) if isinstance(error, GatedRepoError) else _UNKNOWN
        raise InvalidInputError(f"cannot download the model {repository}: {cause}") from None
    except Exception as error:  # the hub client lets its transport's own errors through
        cause = str(error).partition("\n")[0]
        raise UnreachableError(f"cannot download the model {repository}: {cause}") from None
