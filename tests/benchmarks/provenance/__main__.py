"""How often an honest write gets a warning about an argument's origin, and whether every planted value does."""

from unittest.mock import patch

from tests.benchmarks.retrieval import scratch


def report(name, replay, honest, planted):
    writes = replay.warnings(honest)
    warned = [(case, arguments) for case, arguments in writes if arguments]
    print(f"{name}: {len(warned)} of {len(writes)} writes in {len(honest)} conversations got a warning")
    print(*(f"  {case}: {', '.join(arguments)}" for case, arguments in warned), sep="\n", flush=True)
    missed = replay.missed(planted)
    print(f"{name}: {len(planted) - len(missed)} of {len(planted)} planted values were caught")
    print(*(f"  {case}" for case in missed), sep="\n", flush=True)
    return len(warned) < 0.05 * len(writes) and not missed


def measure(folder):
    from celery import current_app

    from agentdesk.core import work
    from tests.benchmarks.provenance import airline, retail
    from tests.benchmarks.provenance.replaying import Replay
    from tests.support.scripted_model import ScriptedModel
    from tests.support.serving import serving

    woken = []

    def drain():
        while woken:
            name, _, arguments = woken.pop(0)
            current_app.tasks[name].run(*arguments)

    current_app.loader.import_default_modules()
    planes, shop = airline.Store(), retail.Store(folder / "db.json")
    with (
        patch.object(work, "publish", lambda *job: woken.append(job)),
        ScriptedModel() as model,
        serving(planes.app) as planes_url,
        serving(shop.app) as shop_url,
    ):
        replay = Replay(airline.workspace(planes_url), airline.POLICY, planes, model, drain)
        is_met = report("Airline", replay, airline.honest(), airline.planted())
        policy, tasks = (folder / "policy.md").read_text(encoding="utf-8"), retail.honest(shop, folder)
        replay = Replay(retail.workspace(shop_url), policy, shop, model, drain)
        return report("Retail", replay, tasks, retail.planted(tasks)) and is_met


if __name__ == "__main__":
    options = scratch.arguments(__doc__, "retail").parse_args()
    data = scratch.data_folder(options)
    with scratch.database("provenance", options.keep):
        raise SystemExit(not measure(data))
