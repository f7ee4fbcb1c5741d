"""`kbner.load`: a model from its folder, on the back end that it was written for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from kbner.errors import UsageError
from kbner.pipeline.folders import MODEL_FOLDER, Record
from kbner.pipeline.manifest import assemble
from kbner.pipeline.model import Model
from kbner.pipeline.sources import KnowledgeSource, PathArgument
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
    with MODEL_FOLDER.reading(Path(folder)) as manifest:
        model = _read(manifest, Path(folder), device, precision)
    model = model if db is None else model.with_knowledge_base(db)
    if db is not None and not (link or model.link_kinds):
        log.warning("No label of this model is known to name knowledge-base entries. Say which do with --link.")
    return model.linking(link) if link else model


def _read(manifest: Record, folder: Path, device: str, precision: str) -> Model:
    """Import only the back end that is needed: torch alone takes seconds."""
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
