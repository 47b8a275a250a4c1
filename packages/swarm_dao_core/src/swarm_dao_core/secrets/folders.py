"""Taking the folders of this machine out of a text that is shared. A prompt keeps them, since agents need them."""

import re
from collections.abc import Mapping


def without_folders(text: str, ours: Mapping[str, str]) -> str:
    """`ours` maps this machine's own folders to what stands for each. Any other may be what is being decided."""
    for folder, short in ours.items():
        if folder in text:
            text = re.sub(rf"(?<![\w.~-]){re.escape(folder)}(?![\w-])", short, text)
    return text
