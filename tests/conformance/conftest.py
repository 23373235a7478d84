import sys
import warnings

import pytest

# These run in processes with other packages, so they cannot be imported for doctests.
collect_ignore_glob = ["mlagents_*.py", "other_trainers_probe.py"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Ray on loopback alone. Every test that needs Ray starts it through this."""
    import ray
    import ray.tune

    meeting_place = tmp_path_factory.mktemp("learners") / "store"

    def join_learners(backend, world_rank, world_size, **_):
        import torch.distributed

        torch.distributed.init_process_group(backend, meeting_place.as_uri(), rank=world_rank, world_size=world_size)

    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        for module in ("train.constants", "tune.trainable.trainable", "tune.experiment.experiment"):
            patch.setattr(sys.modules[f"ray.{module}"], "DEFAULT_STORAGE_PATH", str(tmp_path_factory.getbasetemp()))
        # Even with the dashboard and the statistics off, this process asks cloud metadata addresses where it runs.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *args, **kwargs: None)
        # Several learners would meet at a port on every interface, and then talk over the host name's address.
        patch.setattr("ray.train.torch.config._setup_torch_process_group", join_learners)
        patch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
        ray.init(address="local", num_cpus=3, include_dashboard=False, object_store_memory=200 << 20)
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        yield
        ray.shutdown()


@pytest.fixture
def updates(monkeypatch):
    """Each Learner update: the lifetime steps, and the values that it ran with."""
    from ray.rllib.core.learner.torch.torch_learner import TorchLearner

    rows, after = [], TorchLearner.after_gradient_based_update

    def watched(self, *, timesteps):
        optimizers = self._named_optimizers.items()
        row = {name.removeprefix("default_policy_"): float(each.param_groups[0]["lr"]) for name, each in optimizers}
        if hasattr(self, "entropy_coeff_schedulers_per_module"):
            row["entropy"] = float(self.entropy_coeff_schedulers_per_module["default_policy"].get_current_value())
        rows.append({"step": int(timesteps["num_env_steps_sampled_lifetime"]), **row})
        return after(self, timesteps=timesteps)

    monkeypatch.setattr(TorchLearner, "after_gradient_based_update", watched)
    return rows
