"""Install the programs that the benchmarks compare with, apart from banksom's own packages.

They go to benchmarks/.peers, or to the folder that BANKSOM_PEERS names, and take about 8 GB.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(os.environ.get("BANKSOM_PEERS", Path(__file__).parent / ".peers")).absolute()
# No numba: python-som would use it, and is several times slower with it on 41 columns.
WHEELS = ["fastersom==0.5.0", "python-som==0.8.0", "intrasom==1.1.3", "MiniSom==2.3.6"]


def python():
    """The interpreter that has the Python peers. somoclu needs a C++ compiler."""
    home = FOLDER / "python"
    interpreter = home / "bin" / "python"
    if not (home / "complete").exists():
        print(f"Installing the Python peers in {home}", flush=True)
        pip = [interpreter, "-m", "pip", "install", "--quiet"]
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([*pip, "numpy", "setuptools", "wheel", *WHEELS], check=True)
        # somoclu imports NumPy to build without declaring it, and drops its compiled part if it
        # finds a CUDA that does not work. So point it at a folder that has none.
        subprocess.run(
            [*pip, "--no-build-isolation", "--no-cache-dir", "somoclu==1.7.6"],
            env={**os.environ, "CUDAHOME": str(home)},
            check=True,
        )
        (home / "complete").touch()
    return interpreter


def rscript():
    """The Rscript that has the kohonen and cluster packages."""
    home = FOLDER / "r"
    if not (home / "complete").exists():
        if shutil.which("micromamba") is None:
            sys.exit("The comparison with R needs micromamba on the PATH, to install R.")
        print(f"Installing R in {home}", flush=True)
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", home]
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *channel, "r-kohonen", "r-cluster"], check=True)
        (home / "complete").touch()
    return home / "bin" / "Rscript"
