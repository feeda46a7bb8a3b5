# Sourced with PYTHON set to the interpreter that setup-python installed.
# Outside a hosted runner's own tool cache, that Python finds its shared library only through LD_LIBRARY_PATH.
python_libraries=$(dirname "$(dirname "$PYTHON")")/lib
export LD_LIBRARY_PATH=$python_libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
