"""Load a researcher's own code, named as `module:name`."""

import sys
from hashlib import sha256
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from contestlab.errors import UserError, suggest


def source_file(name: str, folder: Path) -> Path:
    """Where the module would be if it were a file in the folder."""
    return folder / f"{name.partition(':')[0].replace('.', '/')}.py"


def load_object(name: str, folder: Path) -> Any:
    """A file in the folder wins over an installed module of the same name."""
    module_name, _, attribute = name.partition(":")
    if not module_name or not attribute:
        raise UserError(f'"{name}" must read module:name, such as my_model:decide.')
    path = source_file(name, folder)
    try:
        module = _from_file(path.resolve()) if path.is_file() else import_module(module_name)
    except Exception as error:
        raise UserError(
            f"Can't load {module_name}: {error!r}. Check that {path} exists and runs without error."
        ) from error
    if not hasattr(module, attribute):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise UserError(f'{module_name} has no "{attribute}". {suggest(attribute, public)}')
    return getattr(module, attribute)


def _from_file(path: Path) -> ModuleType:
    """Named by place and content, so that two studies' files never mix and an edit takes effect."""
    source = path.read_bytes()
    name = f"_contestlab_plugin_{sha256(bytes(path) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        spec = util.spec_from_file_location(name, path)
        if spec is None:
            raise ImportError(f"{path} is no Python file")
        sys.modules[name] = module = util.module_from_spec(spec)
        sys.path.insert(0, str(path.parent))
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        finally:
            sys.path.remove(str(path.parent))
    return sys.modules[name]
