"""Users' annotated audio, from CSV, Raven and Audacity files."""

from zwitscher_cli.annotations.archive import AnnotatedFile, Call, read_annotations

__all__ = ["AnnotatedFile", "Call", "read_annotations"]
