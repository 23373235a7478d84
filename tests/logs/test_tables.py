"""Tables as trainers write them, and as people save or type them."""

import io
import json

import pytest

from schedlab.core.errors import InputError
from schedlab.logs import Ambiguous, is_log, read_uploads
from schedlab.logs.csv_output import write_csv
from tests.logs.reading import pairs, read, says

STEPS, REWARDS = [10, 1200, 1350], [0.5, -1.25, 1234.5]


@pytest.mark.parametrize(
    "text",
    [
        "step,reward\n10,0.5\n1200,-1.25\n1350,1234.5",
        "Step;Reward\r\n10;0,5\r\n1.200;-1,25\r\n1.350;1.234,5\r\n",
        "STEP\tREWARD\n10\t0.5\n1,200\t−1.25\n1,350\t1,234.5\n",
        "\ufeffstep,reward\n10,0.5\n1200,-1.25\n1350,1234.5\n",
        "step,reward\n10,0.5\n1200,-1.25\n1350,1234.5\n".encode("utf-16"),
        "Run 7, by me\n\nstep,reward,note\n10,0.5,a\n,,\n\n1200,-1.25,\n1350,1234.5\n",
        "Rewards,,\nexported today,,\nnote,Episode Reward,Timestep\na,5e-1,10\nb,-1.25,1200\nc,1234.5,1350\n",
        'step,reward\n10,"0,5"\n"1200","-1,25"\n1350,"1234,5"\n',
        "sep=;\nstep;return\n10;0,5\n1 200;-1,25\n1 350;1 234,5\n",
        "  step   reward\n  10    0.5\n  1200  -1.25\n  1350  1234.5\n",
        "| step | reward |\n| 10 | 0.5 |\n| 1200 | -1.25 |\n| 1350 | 1234.5 |\n",
        "# a comment\nstep,reward\n1350,1234.5\n1200,-1.25\n10,0.5\n",
        "time,step,reward\n#DIV/0!,10,0.5\n7,1200,-1.25\n8,1350,1234.5\n",
        "A title\n31.01.2017 12:00;0,5;10;\n31.01.2017 12:01;-1,25;1190;\n31.01.2017 12:02;1234,5;150;\n",
        "10,0.5\n1200,-1.25\n1350,1234.5\n",
        "reward,length\n0.5,10\n-1.25,1190\n1234.5,150\n",
        "episode,steps,reward\n1,10,0.5\n2,1190,-1.25\n3,150,1234.5\n",
        '#{"t_start": 1.5, "env_id": "X"}\nr,l,t\n0.5,10,1\n-1.25,1190,2\n1234.5,150,3\n',
        "2017-01-31 12:00:00, 0.5, 10\n2017-01-31 12:00:05, -1.25, 1190\n2017-01-31 12:00:09, 1234.5, 150\n",
        json.dumps([{"step": s, "reward": r} for s, r in zip(STEPS, REWARDS, strict=True)]),
        json.dumps({"step": STEPS, "rewards": REWARDS}),
        'step,note,reward\n10,"two\nlines",0.5\n1200,5" long,-1.25\n1350,, "1234.5"\n',
        "step,reward\r10,0.5\r1200,-1.25\r1350,1234.5\r",
        "step,tag,value\n10,reward,0.5\n10,entropy,9\n1200,reward,-1.25\n1350,entropy,8\n1350,reward,1234.5\n",
        json.dumps({"name": "a", "history": [{"step": s, "reward": r} for s, r in zip(STEPS, REWARDS, strict=True)]}),
    ],
)
def test_one_table_in_many_forms(text):
    trace = read(text)
    assert (*pairs(trace), trace.tracks[0].rows, trace.dropped) == (STEPS, REWARDS, "episodes", 0)
    assert is_log("pasted text", text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    "text", ["0.5\n-1.25\n3", "0.5, -1.25, 3", "0.5 -1.25 3", "[0.5, -1.25, 3]", "0,5\n-1,25\n3\n", "0,5; -1,25; 3"]
)
def test_pasted_numbers(text):
    trace = read(text)
    assert pairs(trace) == ([1, 2, 3], [0.5, -1.25, 3]) and trace.tracks[0].numbered


def test_a_row_of_units_is_neither_the_header_nor_an_episode():
    assert pairs(read("reward,length\npoints,steps\n1,10\n2,30\n")) == ([10, 40], [1, 2])


def test_dropped_rows_are_counted_and_still_take_their_steps():
    trace = read("reward,length\n1,10\nNaN,10\n,10\n2,10\nTotal,40\n")
    assert pairs(trace) == ([10, 40], [1, 2])
    assert trace.dropped == 3 and says(trace, "log.csv, line 3: Dropped 2 rows with no reward or no step")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("step,acc\n1,0.5\n", "No column holds rewards, a learning rate or a loss. Its columns are 'step', 'acc'"),
        ("step,reward\n", "no rewards"),
        ("step,reward\n1,\n2,nan\n", "no rewards"),
        ("", "no rewards"),
        ("step,reward\n1,0\n2,1\n3,0,5\n", "line 4: The row has 3 cells"),
        ("step,reward\n1,0,5\n2,0,7\n", "3 cells"),
        ("step,reward\n1,tensor(1.)\n2,tensor(2.)\n", "line 2: 'tensor\\(1.\\)'"),
        ('step,reward,note\n1,1,"a\n2,2,b\n3,3,c\n', "line 2: A quote opens and never closes"),
        ('[{"step": 1,\n"reward": }]', "line 2: This is not valid JSON"),
    ],
)
def test_what_cannot_be_read_is_named(text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@pytest.mark.parametrize(
    ("text", "option", "answer", "rewards"),
    [
        ("step,train reward,test reward\n1,2,3\n", "reward", "test reward", [3]),
        ("step;reward\n1;1,234\n2;2,500\n", "decimal", ",", [1.234, 2.5]),
        ("step;reward\n1;1,234\n2;2,500\n", "decimal", ".", [1234, 2500]),
        ("1,5\n2,7\n", "decimal", ",", [1.5, 2.7]),
        ("1,5\n2,7\n", "decimal", ".", [5, 7]),
    ],
)
def test_what_is_ambiguous_is_asked(text, option, answer, rewards):
    with pytest.raises(Ambiguous) as question:
        read(text)
    assert question.value.option == option and answer in question.value.choices
    assert pairs(read(text, **{option: answer}))[1] == rewards


def test_summaries_are_told_from_episodes_and_can_be_overruled():
    even = "step,reward\n1000,1\n2000,2\n3000,3\n"
    assert read(even).tracks[0].rows == "summaries" and "taken as summaries" in read(even).notes[0]
    assert read(even, rows="episodes").tracks[0].rows == "episodes"
    assert read("step,mean reward\n7,1\n20,2\n").tracks[0].rows == "summaries"


def test_a_download_drops_what_a_resume_wrote_again():
    rows = [[1.5, 10, 1], [2.5, 20, 2], [3.5, 30, 3], [9.5, 20, 5], [9.9, 30, 6]]
    for text in (json.dumps(rows), "Wall time,Step,Value\n" + "\n".join(",".join(map(str, row)) for row in rows)):
        trace = read(text)
        assert (trace.format, *pairs(trace), trace.dropped) == ("TensorBoard download", [10, 20, 30], [1, 5, 6], 2)


def test_a_wandb_export_pools_its_runs():
    names = [f'"{run} - rollout/ep_rew_mean{end}"' for run in ("red-1", "blue-2") for end in ("", "__MIN", "__MAX")]
    trace = read(f'"global_step",{",".join(names)}\n"100","1","1","1","","",""\n"200","2","2","2","5","5","5"\n')
    assert [pairs(trace, 0), pairs(trace, 1)] == [([100, 200], [1, 2]), ([200], [5])]
    assert len(trace.runs) == 2 and trace.tracks[0].rows == "summaries"


def test_rllib_results_with_a_last_line_cut_short():
    def result(turn):
        runners = {"episode_return_mean": 10.0 * turn, "num_episodes_lifetime": 4 * turn}
        return json.dumps(
            {"training_iteration": turn, "num_env_steps_sampled_lifetime": 500 * turn, "env_runners": runners}
        )

    trace = read("\n".join([result(1), result(2), result(3)[:40]]))
    assert (*pairs(trace), trace.tracks[0].counts.tolist(), trace.dropped) == ([500, 1000], [10, 20], [4, 4], 1)


def test_the_monitors_of_several_environments_merge_by_time():
    files = [
        (f"run/{n}.monitor.csv", f'#{{"t_start": {t}}}\nr,l,t\n{n},10,1\n{n + 2},20,3\n'.encode())
        for n, t in ((0, 5), (1, 6))
    ]
    assert pairs(read_uploads(files)) == ([10, 20, 40, 60], [0, 1, 2, 3])


def test_a_learning_rate_needs_no_rewards():
    for text in ("step,learning_rate\n0,3e-4\n10,1e-4\n", "Wall time,Step,Value\n1.5,0,3e-4\n2.5,10,1e-4\n"):
        steps, rates = read(text, wanted="learning_rate").series("learning_rate")
        assert (steps.tolist(), rates.tolist()) == ([0, 10], [3e-4, 1e-4])


@pytest.mark.parametrize(
    ("tag", "name"),
    [("Policy_Learning Rate", "learning_rate"), ("train_loss", "loss"), ("Environment_Cumulative Reward", "reward")],
)
def test_a_download_holds_what_its_name_says(tag, name):
    trace = read("Wall time,Step,Value\n1.5,0,3e-4\n", f"run-Reach-tag-{tag}.csv")
    assert [series.name for series in trace.every_series] == [name]


def test_a_download_of_another_tag_is_no_reward_unless_chosen():
    text, name = "Wall time,Step,Value\n1.5,0,1.4\n", "run-Reach-tag-Policy_Entropy.csv"
    with pytest.raises(Ambiguous, match="Policy_Entropy") as question:
        read(text, name)
    assert [pairs(read(text, name, reward=choice)) for choice in question.value.choices[2:]] == [([0], [1.4])]


def test_the_listing_reads_back_and_holds_no_formula():
    first = read("step,mean reward,std,behavior,lesson\n10,0.1,1,=1+1,0\n20,0.3,2,=1+1,1\n")
    write_csv(first, out := io.StringIO())
    assert out.getvalue() == "step,reward,behavior,deviation,lesson\n10,0.1,'=1+1,1,0\n20,0.3,'=1+1,2,1\n"
    assert pairs(read(out.getvalue())) == pairs(first)


def test_clipping_and_the_rolling_mean():
    [track] = read("-5 1 3 9").tracks
    assert track.clipped(-1, 4).rewards.tolist() == [-1, 1, 3, 4]
    assert track.rolling_mean(2).tolist() == [-5, -2, 2, 6]


@pytest.mark.parametrize(
    "text", ["behaviors:\n  A:\n    max_steps: 5\n    b: 3\n", "lr = 0.1\nn = 5\n", '{"thresholds": [1, 2]}']
)
def test_configs_and_scripts_are_not_logs(text):
    assert not is_log("pasted text", text.encode())


def summaries(name, counts, length=None):
    header, last = (",length", f",{length}") if length else ("", "")
    rows = [f"{1000 * row},0.5,{count}{last}\n" for row, count in enumerate(counts, 1)]
    return read("".join([f"step,mean_reward,{name}{header}\n", *rows]))


@pytest.mark.parametrize(
    ("name", "counts", "length", "episodes", "note"),
    [
        ("num_episodes", [10, 22, 30], None, [10, 12, 8], "taken as the running total"),
        ("episode count", [40, 45, 47, 47, 49, 50, 52], None, [40, 5, 2, 0, 2, 1, 2], "taken as the running total"),
        ("num_episodes", [100, 110, 120], 100, [100, 10, 10], "taken as the running total"),
        ("num_episodes", [7, 10, 13], 100, [7, 10, 13], "taken as each row's own"),
        ("num_episodes", [10, 11, 12], None, [10, 11, 12], "taken as each row's own"),
        ("num_episodes", [10, 12, 8], None, [10, 12, 8], None),
        ("num_episodes", [10, 10, 10], None, [10, 10, 10], None),
        ("episodes_this_iter", [10, 22, 30], None, [10, 22, 30], None),
        ("episodes_total", [10, 11, 12], None, [10, 1, 1], None),
    ],
)
def test_a_count_of_episodes_may_be_their_running_total(name, counts, length, episodes, note):
    trace = summaries(name, counts, length)
    assert trace.tracks[0].counts.tolist() == episodes
    assert says(trace, note) if note else not trace.notes


def test_a_running_total_starts_again_with_each_run():
    trace = read("step,mean_reward,num_episodes\n" + "".join(f"{n}000,0.5,{n * 10}\n" for n in (1, 2, 3, 4) * 2))
    assert [track.counts.tolist() for track in trace.tracks] == [[10] * 4] * 2


def test_a_running_total_that_numbers_the_rows_makes_them_episodes():
    assert read("step,reward,num_episodes\n10,1,1\n25,0,2\n31,1,3\n").tracks[0].rows == "episodes"


@pytest.mark.parametrize("mark", [".", ","])
def test_steps_may_group_thousands_with_the_rewards_decimal_mark(mark):
    trace = read(f"step;reward\n800;0{mark}25\n900;0{mark}5\n1{mark}000;0{mark}75\n1{mark}100;1\n")
    assert pairs(trace) == ([800, 900, 1000, 1100], [0.25, 0.5, 0.75, 1])
    assert pairs(read(f"step;reward\n0{mark}125;1\n0{mark}250;0{mark}5\n"))[0] == [0.125, 0.25]


@pytest.mark.parametrize(
    ("text", "successes"),
    [
        ('#{"t_start": 1.0}\nr,l,t,is_success\n1,5,0.1,True\n0,7,0.2,False\n1,4,0.3,1.0\n', [1, 0, 1]),
        (
            "time/total_timesteps,rollout/ep_rew_mean,eval/success_rate,rollout/success_rate\n8,1,1,0.25\n16,2,1,0.5\n",
            [0.25, 0.5],
        ),
        ("time/total_timesteps,rollout/ep_rew_mean,eval/success_rate\n8,1,1\n16,2,1\n", None),
        ("step,reward,success rate\n8,1,25\n16,2,50\n", None),
    ],
)
def test_successes_are_shares_of_the_episodes_that_gave_the_rewards(text, successes):
    found = read(text).tracks[0].successes
    assert (None if found is None else found.tolist()) == successes
