"""The settings that a batch of cases runs under, the same for every mode."""

from random import Random

FEATURES = (
    "rewrite_self_join",
    "build_left",
    "summary_join",
    "rewrite_to_semijoin",
    "subquery_lookup",
    "join_filter",
    "keys_to_index",
)
LOG_DECISIONS = "client_min_messages = debug1"

PARALLEL = (
    "max_parallel_workers_per_gather = 2",
    "parallel_setup_cost = 0",
    "parallel_tuple_cost = 0",
    "min_parallel_table_scan_size = 0",
    "min_parallel_index_scan_size = 0",
)
# A Gather that starts no worker, and so takes no time.
LEADER_ONLY = (*PARALLEL, "max_parallel_workers = 0")
LITTLE_MEMORY = ("work_mem = '64kB'", "hash_mem_multiplier = 1")

# Each group of settings, with the share of batches that get it.
VARIATIONS = (
    (0.6, ("pg_semijoin.build_left_min_right_size = 0", "pg_semijoin.build_left_min_ratio = 0")),
    *((0.1, (f"pg_semijoin.{feature} = off",)) for feature in FEATURES),
    (0.03, ("enable_hashjoin = off",)),
    (0.06, ("enable_hashjoin = off", "enable_mergejoin = off")),
    (0.2, ("enable_nestloop = off",)),
    (0.15, ("enable_mergejoin = off",)),
    (0.1, ("enable_hashagg = off",)),
    (0.1, ("enable_sort = off",)),
    (0.1, ("enable_seqscan = off",)),
    (0.1, ("enable_material = off",)),
    (0.05, ("enable_indexscan = off",)),
    (0.05, LEADER_ONLY),
    # With statistics that are far off, this makes an IN too large to hash.
    (0.25, LITTLE_MEMORY),
    (0.2, ("enable_partitionwise_join = on", "enable_partitionwise_aggregate = on")),
    (0.05, ("join_collapse_limit = 1", "from_collapse_limit = 1")),
    (0.02, ("geqo_threshold = 2", "geqo_effort = 1")),
    (0.1, ("cpu_operator_cost = 0.1",)),
    # Makes a small query worth planning in both forms.
    (0.5, ("cpu_tuple_cost = 0.0001",)),
    # The rest run as in production, where nobody reads the decision log.
    (0.9, (LOG_DECISIONS,)),
)
PARTICIPANTS = ((), (), ("parallel_leader_participation = off",), ("max_parallel_workers = 0",))


def choose_settings(rng: Random, *, large: bool, parallel: bool) -> list[str]:
    """Choose the settings of one batch."""
    settings = [setting for share, group in VARIATIONS if rng.random() < share for setting in group]
    if large:
        settings += LITTLE_MEMORY
    if parallel:
        settings += PARALLEL + rng.choice(PARTICIPANTS)
    return settings
