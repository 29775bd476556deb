"""Made-up names, drawn over pictures in the ways that recorders draw them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

FONT_FOLDERS = ("/usr/share/fonts", "/Library/Fonts", "C:/Windows/Fonts")
STYLES = ("plain", "outlined", "shadowed", "on a panel", "translucent")
BEHAVIOURS = ("steady", "ticking", "blinking", "scrolling", "one second", "fading")
ALPHABETS = {
    "latin": ("bcdfghklmnprstvwz", "aeiou"),
    "accented": ("bčdgkłmñprštž", "äéíøü"),
    "cyrillic": ("бвгджзклмнпрстфш", "аеиоуя"),
    "greek": ("βγδθκλμνπρστφ", "αεηιοω"),
    "hebrew": ("בגדכלמנסקרש", "אהוי"),
    "arabic": ("بتجدرسعفكلمن", "اوي"),
    "digits": ("123456789", "0123456789"),
}
_COLOURS = ("white", "white", "yellow", "lime", "cyan", "black", "silver", "orange", "royalblue")
_PANELS = ("navy", "black", "teal", "gainsboro", "darkred", "dimgray")


def fonts():
    """The files of this computer's DejaVu fonts."""
    found = (file for folder in FONT_FOLDERS for file in Path(folder).rglob("DejaVuS*.ttf"))
    return sorted(found)


@dataclass(frozen=True)
class Name:
    text: str
    font: ImageFont.FreeTypeFont
    colour: str
    panel: str
    style: str
    behaviour: str
    alphabet: str
    left: int
    top: int
    start_s: float
    speed: float  # pixels a second, if it scrolls

    def opacity(self, time_s):
        since_s = time_s - self.start_s
        match self.behaviour:
            case "blinking":
                return float(since_s % 1 < 0.5)
            case "one second":
                return float(0 <= since_s < 1)
            case "fading":
                return float(np.clip(2 * min(since_s, 2 - since_s), 0, 1))
        return 1.0

    def corner(self, time_s):
        moved = self.speed * (time_s - self.start_s) if self.behaviour == "scrolling" else 0
        return round(self.left - moved), self.top

    def rectangle(self, time_s):
        """Around the name's ink at a time."""
        (x, y), (left, top, right, bottom) = self.corner(time_s), self._ink
        return x + left, y + top, x + right, y + bottom

    def draw(self, image, time_s):
        if not (opacity := self.opacity(time_s) * (0.55 if self.style == "translucent" else 1)):
            return
        text = self.text + (f" 09:41:{time_s:05.2f}" if self.behaviour == "ticking" else "")
        _, _, right, bottom = self.font.getbbox(text)
        layer = Image.new("RGBA", (right + 12, bottom + 12))
        pen, edge = ImageDraw.Draw(layer), "white" if self.colour == "black" else "black"
        if self.style == "on a panel":
            pen.rectangle((0, 0, *layer.size), self.panel)
        if self.style == "shadowed":
            pen.text((8, 8), text, edge, self.font)
        stroke = max(self.font.size // 16, 1) if self.style == "outlined" else 0
        pen.text((6, 6), text, self.colour, self.font, stroke_width=stroke, stroke_fill=edge)
        x, y = self.corner(time_s)
        alpha = layer.getchannel("A").point(lambda level: round(level * opacity))
        image.paste(layer, (x - 6, y - 6), alpha)

    @cached_property
    def _ink(self):
        return self.font.getbbox(self.text)


def draw_up(random, *, size, count, duration_s, behaviours=BEHAVIOURS, files=()):
    """Names for one recording, each in a strip of its own. With no `files`, in Pillow's font."""
    width, height = size
    names = []
    for strip in range(count):
        alphabet = random.choice([*["latin"] * 5, *ALPHABETS] if files else ["latin", "digits"])
        words = [_word(random, *ALPHABETS[alphabet]) for _ in range(random.integers(1, 3))]
        text = random.choice([" ", ", ", "^"]).join(words)
        text = text.upper() if random.random() < 0.5 else text.title()
        largest = min(0.6 * height / count, 1.1 * width / len(text))
        points = round(np.exp(random.uniform(np.log(max(height / 70, 10)), np.log(largest))))
        font = _font(random, files, text=text, points=points)
        colour, panel = random.choice(_COLOURS), random.choice(_PANELS)
        names.append(
            Name(
                text=text,
                font=font,
                colour=str(colour),
                panel="gainsboro" if colour == "black" else str(panel),
                style=str(random.choice(STYLES)),
                behaviour=str(random.choice(behaviours)),
                alphabet=str(alphabet),
                left=round(random.uniform(0, max(width - font.getlength(text), 0))),
                top=round(
                    strip * height / count + random.uniform(0, height / count - 1.4 * points)
                ),
                start_s=random.uniform(0, duration_s - 1),
                speed=random.uniform(0.05, 0.4) * width,
            )
        )
    return names


def _font(random, files, *, text, points):
    """One that has the text's letters, and would not draw empty boxes for them."""
    for file in random.permutation(files):
        font = ImageFont.truetype(file, points)
        if bytes(font.getmask(text[0])) != bytes(font.getmask("\uffff")):
            return font
    return ImageFont.load_default(points)


def _word(random, consonants, vowels):
    kinds = [consonants, vowels] * 4
    return "".join(random.choice(list(kind)) for kind in kinds[: random.integers(4, 9)])
