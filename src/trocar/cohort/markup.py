"""HTML and SVG as a tree, so that no text can become markup."""

from xml.etree.ElementTree import Element

Content = Element | str | None


def tag(name: str, /, *contents: Content, **attributes: str | float) -> Element:
    """`class_` and `stroke_width` stand for `class` and `stroke-width`. None is left out."""
    element = Element(
        name, {key.rstrip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    )
    for content in contents:
        if isinstance(content, Element):
            element.append(content)
        elif content and len(element):
            element[-1].tail = (element[-1].tail or "") + content
        elif content:
            element.text = (element.text or "") + content
    return element
