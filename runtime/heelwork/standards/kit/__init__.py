"""Agent kits (`agent-kit.v1`), compiled to ordinary flow folders. The engine knows nothing of them."""

from pathlib import Path


def import_pack(file: Path, out: Path) -> list[str]:
    """Writes the folder, and returns what its reader should know. Raises FlowError, having written nothing."""
    # Here and not above, since every imported flow loads this package for its actions.
    from heelwork.standards.kit.folder import write_folder
    from heelwork.standards.kit.pack import read_pack
    from heelwork.standards.kit.translate import translate

    flow = translate(read_pack(file))
    write_folder(flow, out)
    return flow.notes
