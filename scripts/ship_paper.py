"""Ship the results of `irm-lab reproduce`, and write docs/paper.md from them. It trains nothing.

Runs come from the user's store. Shipped records that the designs still ask for are kept. A cell
is shipped once it has all of its seeds.
"""

from irm_core import Store
from irm_core.common.paths import PACKAGE
from irm_core.paper import designs, document, records


def main() -> None:
    known = [*records.shipped_runs().values(), *Store().runs()]
    for name in designs.NAMES:
        arms, before = designs.arms(name), records.shipped(name)
        found = records.arranged(arms, known)
        found = {p: runs for p, runs in found.items() if len(runs) == len(arms[p].configs)}
        # Table 2's ids depend on one's copy of each dataset, so its cells stay until replaced.
        records.ship(name, (before if name == "table2" else {}) | found)
        wanted = sum(len(arm.configs) for arm in arms.values())
        print(f"{name}: {len(records.runs_in(found))} of {wanted}")
    page = PACKAGE.parent / "docs" / "paper.md"
    page.write_text(document.with_results(page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
