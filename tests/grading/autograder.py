"""Lay out an autograder's zip as Gradescope does, and run its scripts."""

import io
import json
import os
import shutil
import subprocess
import zipfile


class Container:
    def __init__(self, packed, root):
        self.root, self.source = root, root / "source"
        with zipfile.ZipFile(packed) as archive:
            for member in archive.infolist():
                archive.extract(member, self.source)
                (self.source / member.filename).chmod(member.external_attr >> 16 & 0o777)
        shutil.copy(self.source / "run_autograder", root)

    def run(self, script):
        variables = os.environ | {"AUTOGRADER_ROOT": str(self.root)}
        subprocess.run([self.root / script], env=variables, cwd=self.root, check=True, timeout=900)

    def grade(self, upload):
        shutil.rmtree(self.root / "submission", ignore_errors=True)
        zipfile.ZipFile(io.BytesIO(upload)).extractall(self.root / "submission")
        self.run("run_autograder")
        return json.loads((self.root / "results/results.json").read_bytes())
