"""The notation `name[key=value,key=one,another]`, for methods and files on the command line."""

import os
import re

from cafabench.runtime.errors import InputError


def parse(spec: str) -> tuple[str, dict[str, list[str]]]:
    """The name, and each key's values. A file that has brackets in its name is left as it is."""
    if os.path.exists(spec) or not (parts := re.fullmatch(r"(.+?)\[(.*)\]", spec)):
        return spec, {}
    settings: dict[str, list[str]] = {}
    for item in filter(None, map(str.strip, re.split("[,;]", parts[2]))):
        if "=" in item:
            name, item = map(str.strip, item.split("=", 1))
        elif not settings:
            raise InputError(f"Cannot read {spec}. Write it as name[key=value,key=value].")
        settings.setdefault(name, []).append(item)
    return parts[1], settings
