import json

from banksom.settings import Settings

BETWEEN = "column_values_to_be_between"


def expect(kind, column=None, severity=None, description=None, **kwargs):
    entry = {"type": f"expect_{kind}", "kwargs": ({"column": column} if column else {}) | kwargs}
    extras = {"severity": severity, "description": description}
    return entry | {key: value for key, value in extras.items() if value}


def write_suite(folder, name, *expectations):
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps({"expectations": expectations}))
    return folder / f"{name}.json"


def settings_for(folder, **sections):
    return Settings.model_validate({"gates": {"suites": folder}, **sections})
