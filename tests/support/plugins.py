"""Plug-in files for tests."""

from textwrap import indent


def write(path, top="", **bodies):
    """A file with one method for each body. Each notes in `ran.log`, beside the file, that it ran."""
    text = f"import os, signal, sys, time\nimport numpy as np\nfrom cafabench import predictor\n{top}\n"
    for name, body in bodies.items():
        note = f"open({str(path.with_name('ran.log'))!r}, 'a').write('{name} ')\n"
        text += (
            f"@predictor({name!r})\ndef {name}(task, alpha: float = 0.5, file: str = ''):\n"
            f"{indent(note + body, '    ')}\n"
        )
    path.write_text(text)
    return path


def ran(folder):
    """The methods that ran since the last call."""
    log = folder / "ran.log"
    names = sorted(log.read_text().split()) if log.exists() else []
    log.unlink(missing_ok=True)
    return names


def dense(value="alpha"):
    return f"return np.tile({value} * task.frequency, (len(task.targets), 1))"
