"""What travels to a worker. The user's own code goes by value, since a worker has none of the user's files."""

from ray import cloudpickle

from forestep.core.errors import UsageError, explain
from forestep.evaluation.episode_runner import EpisodeRunner
from forestep.evaluation.reached_code import own_modules
from forestep.tools.shell import Shell


def pack(runner: EpisodeRunner) -> bytes:
    for agent in runner.agents.values():
        if any(isinstance(tool, Shell) for tool in agent.spec.tools):
            raise UsageError("--shell shows a folder of this machine, which Ray's workers do not have.")
        agent.strategy.read_encoders()
    own = own_modules()
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(runner))
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(
            f"The agent cannot be sent to Ray's workers ({explain(error)}). "
            "Open connections, files and locks inside the function that uses them, not at the top of its file."
        ) from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
