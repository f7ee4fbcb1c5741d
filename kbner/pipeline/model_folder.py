"""`kbner.load`: a model from its folder, on the back end that it was written for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from safetensors import SafetensorError

from kbner.errors import KbnerError, UsageError, first_line
from kbner.files import check_format_version, require_path
from kbner.pipeline.manifest import FORMAT_VERSION, assemble, read_manifest
from kbner.pipeline.model import Model
from kbner.pipeline.sources import MANIFEST, WORK_FOLDER, KnowledgeSource, PathArgument
from kbner.progress import log


def load(
    folder: PathArgument,
    *,
    db: KnowledgeSource | None = None,
    link: Mapping[str, Sequence[str]] | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> Model:
    """Load a model from its folder. `db` replaces the names that it was trained with.

    `link` replaces the labels that it learnt to link, each with the kinds of entry to prefer.
    """
    path = Path(folder)
    require_path(path)
    if not (path / MANIFEST).is_file():
        if (path / WORK_FOLDER).is_dir():
            raise UsageError(
                f"The training in {path} has not finished. Run the same `kbner train` command to resume it."
            )
        raise UsageError(f"{path} is not a kbner model: it has no {MANIFEST}. Give the --out folder of `kbner train`.")
    try:
        model = _read(path, device, precision)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        cause = f"{MANIFEST} lacks {error}" if isinstance(error, KeyError) else first_line(error)[:200]
        raise KbnerError(
            f"The model in {path} is damaged ({cause}). Copy the whole folder again, or retrain."
        ) from None
    model = model if db is None else model.with_knowledge_base(db)
    if db is not None and not (link or model.link_kinds):
        log.warning("No label of this model is known to name knowledge-base entries. Say which do with --link.")
    return model.linking(link) if link else model


def _read(folder: Path, device: str, precision: str) -> Model:
    """Import only the back end that is needed: torch alone takes seconds."""
    manifest = read_manifest(folder)
    check_format_version(manifest, FORMAT_VERSION, folder)
    if "few_shot" in manifest:
        from kbner.pipeline.few_shot import read_few_shot

        return read_few_shot(manifest, folder, device, precision)
    if "graphs" in manifest:
        from kbner.pipeline.exported_parts import ExportedReader

        if device not in ("auto", "cpu") or (precision != "auto" and set(manifest["graphs"].values()) != {precision}):
            raise UsageError(
                f"{folder} was exported, so it runs on the CPU at the precision of its export. "
                "Drop --device and --precision, or give the model that it was made from."
            )
        return assemble(manifest, folder, ExportedReader(folder, manifest["graphs"]))

    from kbner.encoding.device import Device
    from kbner.pipeline.torch_parts import TorchReader

    return assemble(manifest, folder, TorchReader(folder, Device.choose(device, precision)))
