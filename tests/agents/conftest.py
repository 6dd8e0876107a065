from support.agent_clis import dead_end as dead_end, profiles as profiles
from support.agents import machine as machine, repository as repository, signals as signals, unsandboxed as unsandboxed
