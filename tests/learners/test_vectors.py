import os
import runpy
import subprocess
import sys

import numpy as np

from wuglab.learners.kernels.vectors import LANES

SCRIPT = """
import numpy as np

from wuglab.corpus import Corpus, Vocabulary
from wuglab.learners.base import World
from wuglab.learners.srn.learner import Srn
from wuglab.learners.tracx.learner import Tracx

vocabulary = Vocabulary(tuple(map(str, range(19))))
ids = np.random.default_rng(0).integers(19, size=90, dtype=np.int32)
exposure = Corpus(vocabulary, ids, np.arange(0, 91, 3))
scores = []
for learner in (Srn(hidden=70, epochs=2), Srn(training="rtrl", epochs=2), Tracx(criterion=0)):
    model = learner.start(World(vocabulary, False), np.random.default_rng(1))
    model.learn(exposure)
    scores += model.score(exposure).tolist()
"""
OTHER_WIDTH = f"""
from unittest.mock import patch

with patch("numba.core.codegen.get_host_cpu_features", lambda: "{"+avx512f" * (LANES == 8)}"):
    from wuglab.learners.kernels.vectors import LANES
{SCRIPT}
print(LANES, *scores)
"""


def test_kernels_agree_at_both_vector_widths(tmp_path):
    """LLVM splits or widens a vector that the processor lacks, so any machine can run both."""
    (tmp_path / "own.py").write_text(SCRIPT)
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", OTHER_WIDTH], env=os.environ | cache)
    lanes, *scores = map(float, printed.split())
    assert {lanes, LANES} == {8, 16}
    np.testing.assert_allclose(scores, runpy.run_path(tmp_path / "own.py")["scores"], atol=1e-3)
