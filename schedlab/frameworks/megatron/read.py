"""A launch script for Megatron-LM, as a design."""

from collections.abc import Collection

from schedlab.frameworks.flat.trainer import Trainer
from schedlab.frameworks.flat.vocabulary import Vocabulary
from schedlab.frameworks.megatron.settings import draw
from schedlab.sources.launch.options import names

LAUNCH = "megatron-launch"
_LENGTHS = {"train_iters", "train_samples"}
_BATCHES = {"micro_batch_size", "global_batch_size"}

VOCABULARY = Vocabulary(
    modelled=names(
        """context_parallel_size global_batch_size lr lr_decay_iters lr_decay_samples lr_decay_style lr_decay_tokens
        lr_warmup_fraction lr_warmup_init lr_warmup_iters lr_warmup_samples lr_warmup_tokens lr_wsd_decay_iters
        lr_wsd_decay_samples lr_wsd_decay_style micro_batch_size min_lr pipeline_model_parallel_size rampup_batch_size
        step_batch_size_schedule tensor_model_parallel_size train_iters train_samples train_tokens"""
    ),
    harmless=names(
        """accumulate_allreduce_grads_in_fp32 batch_invariant_backend batch_invariant_mode batch_p2p_comm ckpt_step
        ckpt_fully_parallel_load ckpt_fully_parallel_save cuda_graph_warmup_steps data_parallel_random_init
        data_parallel_sharding_strategy ddp_reduce_scatter_with_fp32_accumulation decoupled_min_lr
        dino_warmup_teacher_temp dino_warmup_teacher_temp_epochs ds_sequence_parallel_fpdt
        ds_sequence_parallel_fpdt_chunk_size ds_sequence_parallel_fpdt_offloading enable_expert_tensor_parallelism
        expert_model_parallel_size expert_tensor_parallel_size force_ds_sequence_parallel ft_num_warmup_iters
        hierarchical_context_parallel_sizes indexer_batch_size inprocess_max_iterations inprocess_restart mmap_warmup
        moe_expert_parallel_size muon_num_ns_steps no_async_tensor_model_parallel_allreduce
        no_ckpt_fully_parallel_save no_gradient_accumulation_fusion no_load_lr_state no_pipeline_parallel
        overlap_moe_expert_parallel_comm overlap_p2p_comm_warmup_flush overlap_param_gather_with_optimizer_step
        override_lr_scheduler override_opt_param_scheduler pipeline_model_parallel_comm_backend
        pipeline_model_parallel_layout pipeline_model_parallel_split_rank retro_cyclic_train_iters sequence_parallel
        expert_tensor_parallel_num_weight_shards virtual_pipeline_model_parallel_size"""
    ),
    unmodelled=names(
        """decrease_batch_size_if_needed iterations_to_skip skip_train skip_train_iteration_range
        train_data_exact_num_epochs use_checkpoint_lr_scheduler use_checkpoint_opt_param_scheduler yaml_cfg"""
    ),
    dash="-",
    config_flags=(),
)


def _claims(names: Collection[str], command: str) -> int:
    """swift's `megatron` command has these flags too, with other defaults."""
    own = set(names)
    has_flags = own & _LENGTHS and own & _BATCHES and "lr" in own
    return 6 * bool(has_flags and not command.startswith("megatron "))


TRAINER = Trainer(LAUNCH, LAUNCH, "lr", _claims, draw, VOCABULARY)
