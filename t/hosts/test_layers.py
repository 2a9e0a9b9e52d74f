"""tools/check_layers, on a tree of its own."""

from support import ROOT, Case


class Layers(Case):
    def test_only_includes_of_later_layers_and_of_hosts_are_named(self) -> None:
        self.write("engine/value/a.c", '#include "base/a.h"\n#include "value/a.h"\n#include "vm/a.h"\n')
        self.write("engine/ext/b/b.h", '#include "request/a.h"\n#include <apr_pools.h>\n')
        done = self.run_program(ROOT / "tools/check_layers", "engine")
        self.assertEqual(done.returncode, 1)
        self.assertEqual(done.stderr.splitlines(), [
            "engine/ext/b/b.h:2: ext may not include apr_pools.h",
            "engine/value/a.c:3: value may not include vm/a.h",
        ])
