import json
from pathlib import Path

import numpy as np
import pytest
from viper_bench.algorithms import policy_file
from viper_bench.algorithms.actor_policy import ActorPolicy
from viper_bench.algorithms.base import Checkpoint
from viper_bench.algorithms.bc import BC
from viper_bench.algorithms.viper import VIPeR
from viper_bench.benchmarks import behaviour, checkpoint, control, online_sac, recipe
from viper_bench.benchmarks.choice import Choice
from viper_bench.envs import minari_store
from viper_bench.envs.control_task import MinariTask
from viper_bench.envs.d4rl_facts import NAMES, ROBOTS
from viper_bench.envs.errors import InputError
from viper_bench.envs.simulator import Simulator

IMPORT = "data import swing.npz --env Pendulum-v1 --id swing"
SHORT = "--set steps=4 --task-set evaluations=2 --task-set episodes=1 --jobs 1"


def write_swing(first_reward=0):
    """Ten episodes of ten steps."""
    states, rewards = np.random.default_rng(0).random((101, 3)), [first_reward] + [-1] * 99
    flags = {"terminals": np.zeros(100), "timeouts": np.arange(100) % 10 == 9}
    steps = {"actions": states[1:, :1], "rewards": rewards, "next_observations": states[1:]}
    np.savez("swing.npz", observations=states[:-1], **steps, **flags)


@pytest.fixture
def swing(cli):
    write_swing()
    assert "minari:swing: 100 transitions, 10 episodes" in cli(IMPORT)
    return MinariTask(dataset="swing", evaluations=3, episodes=1)


def test_data_lists_checks_and_guards_what_is_imported(cli, swing):
    assert cli("data list").splitlines()[-1].split() == ["minari:swing-v0", "ready"]
    assert "mean return -9.9, no reference scores" in cli("data check minari:swing")
    assert "--replace" in cli(IMPORT, fails=True)
    assert "score 50.5" in cli(f"{IMPORT} --replace --reference -20 0")
    assert "is no Minari id" in cli(f"{IMPORT}/../x", fails=True)
    assert "cannot make the environment" in cli(f"{IMPORT}2 --env Nope-v0", fails=True)
    assert "not on disk" in cli("data check d4rl/hopper-medium-v2", fails=True)
    assert "not a control task" in cli("data fetch cos", fails=True)


def test_an_import_says_how_many_actions_are_clipped(cli):
    write_swing()
    arrays = dict(np.load("swing.npz"))
    arrays["actions"][:7] = -5
    np.savez("swing.npz", **arrays)
    assert "7 of 100 action values exceed" in cli(IMPORT)


def test_viper_is_swept_over_K_m_and_M_without_reference_scores(cli, swing, table):
    sizes = "-K 3,10 -m 8,16 -M 2,3 --seeds 1"
    output = cli(f"run --task minari:swing --algorithm viper {sizes} {SHORT}")
    assert output.index("no reference scores") < output.index("to compute")
    rows = table()
    assert rows.groupby(["K", "m", "M"])["step"].agg(tuple).tolist() == [(2, 4)] * 8
    assert (rows["transitions"] == 10 * rows["K"]).all()
    assert (rows["return"] < 0).all()
    assert rows["score"].isna().all()
    policy = policy_file.load(f"results/local/policies/{rows['key'].iloc[-1]}.npz")
    assert swing.mean_return(policy, 0) == rows["return"].iloc[-1]
    assert Path("results/local/sweep.png").exists()
    assert Path("results/local/sweep-curves.png").exists()
    assert not list(Path("results/local/runs").glob("*checkpoint*"))


def test_one_changed_reward_is_never_served_from_the_store_or_averaged_in(cli, swing, table):
    command = f"run --task minari:swing --algorithm bc -m 8 --seeds 1 {SHORT}"
    cli(command)
    before = set(table()["data_hash"])
    write_swing(first_reward=0.5)
    cli(f"{IMPORT} --replace")
    assert "0 stored, 1 to compute" in cli(command)
    assert before.isdisjoint(table()["data_hash"])


@pytest.mark.parametrize("damaged", [False, True])
def test_a_killed_run_goes_on_to_the_same_result(swing, monkeypatch, damaged):
    def measure(name):
        rows = control.measure(swing, VIPeR(steps=9, m=8), 10, 0, Path(name), Path("policy.npz"))
        return [row | {"fit_seconds": None} for row in rows]

    whole, evaluate, calls = measure("whole"), MinariTask.mean_return, []

    def evaluate_or_die(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return evaluate(*arguments)

    monkeypatch.setattr(MinariTask, "mean_return", evaluate_or_die)
    with pytest.raises(KeyboardInterrupt):
        measure("killed")
    if damaged:
        Path("killed").write_bytes(Path("killed").read_bytes()[:500])
    assert measure("killed") == whole
    assert len(calls) == 3 + (3 if damaged else 1)


def test_a_checkpoint_from_a_later_release_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(checkpoint, "FORMAT_VERSION", checkpoint.FORMAT_VERSION + 1)
        checkpoint.save(Path("saved"), Checkpoint(1, []), [])
    with pytest.raises(InputError, match="later release"):
        checkpoint.load(Path("saved"))


def test_a_diverged_run_is_scored_and_counted(cli, swing, table):
    wild = "--set learning_rate=1e30 --set steps=100000 --task-set episodes=1"
    output = cli(f"run --task minari:swing --algorithm td3-bc -m 8 --seeds 2 --jobs 1 {wild}")
    assert "TD3-BC diverged in 2 of its runs" in output
    assert table()[["status", "step", "final"]].to_numpy().tolist() == [["diverged", 250, True]] * 2
    assert table()["return"].notna().all()


def test_table2_without_d4rl_says_so_once_and_uses_recipe_tasks(cli, table):
    for robot, facts in ROBOTS.items():  # one episode in place of the million transitions
        name = recipe.RecipeTask(dataset=f"{robot}-medium").minari_id
        episodes = recipe.Shard(robot, "medium", 0, 1).play()
        minari_store.write(name, episodes, facts.env, facts.reference, "")
    output = cli(f"table2 --seeds 1 -m 8 {SHORT}")
    (line,) = (line for line in output.splitlines() if "downloaded" in line)
    assert "Using recipe/halfcheetah-medium, recipe/hopper-medium" in line
    assert set(table("table2")["task"]) == {f"recipe/{robot}-medium" for robot in ROBOTS}
    assert table("table2")["score"].notna().all()
    for text in (output, Path("results/local/table2.tex").read_text()):
        assert "not D4RL's files" in text
        assert f"penalty: {VIPeR().penalty}" in text


def test_the_papers_protocol_is_estimated_without_fetching_anything(cli):
    output = cli("table2 --preset paper --dry-run")
    assert f"{15 * 8 * 5} to compute (roughly" in output
    assert "recipe/" not in output
    assert not list(Path().rglob("*.hdf5"))


@pytest.mark.parametrize("name", NAMES)
def test_every_recipe_has_its_snapshots_and_d4rls_size(name):
    shards = Choice.resolve("task", f"recipe/{name}", {}).build().shards
    size = sum(shard.transitions for shard in shards)
    replay = ROBOTS[shards[0].robot].replay_transitions
    expected = {"medium-replay": replay, "medium-expert": 2e6}.get(name.split("-", 1)[1], 1e6)
    assert size == pytest.approx(expected, abs=6)
    assert all(shard.role == "random" or shard.snapshot.exists() for shard in shards)


def test_a_recipe_mixes_its_policies_and_is_the_same_on_any_number_of_cores():
    task = recipe.RecipeTask(dataset="halfcheetah-medium-expert", fraction=0.001)
    medium, expert = task.log().returns()
    assert 0 < medium < expert
    in_one_process = [episode.rewards for shard in task.shards for episode in shard.play()]
    np.testing.assert_allclose(task.log().rewards, np.concatenate(in_one_process), rtol=1e-6)


@pytest.mark.parametrize("robot", ROBOTS)
def test_the_termination_rule_agrees_with_the_simulator(robot):
    data = recipe.RecipeTask(dataset=f"{robot}-random", fraction=0.002).log()
    assert (data.healthy is None) == (robot == "halfcheetah")
    low, high = data.healthy_box()
    outside = ((data.next_states < low) | (data.next_states > high)).any(1)
    np.testing.assert_array_equal(outside, data.terminals)


@pytest.mark.parametrize("robot", ROBOTS)
def test_the_shipped_policies_rise_from_random_to_expert(robot):
    def mean_return(role):
        return np.mean([e.rewards.sum() for e in recipe.Shard(robot, role, 0, 8000).play()])

    random, medium, expert = map(mean_return, ["random", "medium", "expert"])
    assert random < 100 < medium < expert
    assert medium == pytest.approx(ROBOTS[robot].medium_return, rel=0.25)


def test_training_behaviour_writes_every_role(monkeypatch):
    monkeypatch.setattr(behaviour, "EVERY", 4)
    monkeypatch.setattr(online_sac, "RANDOM_STEPS", 16)
    behaviour.train("hopper", 12, Path())
    chosen = json.loads(Path("hopper/updates.json").read_text())
    assert chosen.pop("trained") == 12
    assert {path.stem for path in Path("hopper").glob("*.npz")} == chosen.keys()
    assert chosen["replay-0"] <= chosen["replay-5"] <= chosen["medium"]


@pytest.mark.parametrize(
    ("name", "episodes", "terminations"),
    [
        ("halfcheetah-expert", 18, 0),
        ("halfcheetah-medium", 18, 0),
        ("halfcheetah-medium-replay", 20, 0),
        ("hopper-expert", 10, 1),
        ("hopper-medium", 21, 21),
        ("hopper-medium-replay", 50, 42),
    ],
)
def test_real_samples_import_with_their_episode_ends_and_train(
    cli, real, name, episodes, terminations
):
    path, env = real(f"d4rl-samples/{name}-v2.npz"), ROBOTS[name.split("-")[0]].env
    output = cli(["data", "import", str(path), "--env", env, "--id", "sample"])
    assert f"{episodes} episodes of which {terminations} terminate" in output
    data, file = MinariTask(dataset="sample").log(), np.load(path)
    np.testing.assert_array_equal(data.next_states, file["next_observations"])
    np.testing.assert_array_equal(data.rewards, file["rewards"])
    np.testing.assert_array_equal(data.terminals, file["terminals"])
    errors = BC(m=64, steps=300, learning_rate=3e-3).fit(data, 0).act(data.states) - data.actions
    assert errors.var(0).sum() < 0.8 * data.actions.var(0).sum()


@pytest.mark.parametrize(
    ("name", "robot", "published"),  # quoted from Fu et al. (2021)
    [
        ("hopper_online_6", "hopper", 3088),
        ("halfcheetah_online_3", "halfcheetah", 7843),
        ("walker_online_5", "walker2d", 3481),
    ],
)
def test_real_policies_get_their_published_returns(real, name, robot, published):
    file, simulator = np.load(real(f"policies/{name}.npz")), Simulator(ROBOTS[robot].env)
    layers = [["fc0"], ["fc1"], ["last_fc", "last_fc_log_std"]]
    weights, biases = (
        [np.concatenate([file[f"{part}/{kind}"] for part in layer]).T for layer in layers]
        for kind in ("weight", "bias")
    )
    policy = ActorPolicy(weights, biases, 0, 1, simulator.action_size)
    achieved = behaviour.sampled_returns(simulator, policy, range(20)).mean()
    print(f"{name}: {achieved:.0f}")
    assert achieved == pytest.approx(published, rel=0.1)
