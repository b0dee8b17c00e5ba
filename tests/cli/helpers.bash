# Loaded by every test of the programs that needs no kernel: load helpers

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
export ROOT BUILD=${BUILD:-$ROOT/build}
export RDMATOOL=$BUILD/rdmatool PATH=$BUILD:$BUILD/tests/tools:$PATH

# shellcheck source=../assert.bash
source "$ROOT/tests/assert.bash"
