"""The open study's tag descriptions, for widgets that list only tag names."""

from workbench.data.tags import Tags

_descriptions: dict[str, str] = {}


def set_tag_descriptions(tags: Tags) -> None:
    """Replace the stored descriptions by those of `tags`."""
    _descriptions.clear()
    _descriptions.update({name: tag.description for name, tag in tags.root.items()})


def describe_tag(name: str) -> str:
    """Return `name`, followed by its description if it is a tag that has one."""
    return f"{name}: {description}" if (description := _descriptions.get(name)) else name
