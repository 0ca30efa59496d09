# Each rule sizes its own threads, memory and run time, and doubles the last two on a retry.
executor: slurm
jobs: 100
retries: 2
latency-wait: 60
keep-going: true
rerun-incomplete: true
# squeue works on every cluster; the default, sacct, needs an accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 7
seconds-between-status-checks: 2
