"""Ranks an autotuned kernel's configurations by predicted time, and has Triton measure only the best."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime import Autotuner
from triton.runtime.errors import OutOfResources, PTXASError

from warpwright.calls import FilePath
from warpwright.commands import find_gpu, predict
from warpwright.program import Error
from warpwright.reports import Prediction
from warpwright.triton.launch import Launch, by_name, layers_of

Kernel = TypeVar("Kernel")


@dataclass(frozen=True)
class Candidate:
    config: Any
    prediction: Prediction

    @property
    def time_us(self) -> float:
        """Predicted, and not measured."""
        return self.prediction.time_us


@dataclass(repr=False)
class Ranking:
    gpu_name: str
    ranked: list[Candidate] = field(default_factory=list)
    """The fastest is first."""
    not_predicted: list[tuple[Any, str]] = field(default_factory=list)
    """Configurations that a GPU may well run, each with the reason."""
    invalid: list[tuple[Any, str]] = field(default_factory=list)
    """Those that Triton's autotuner would skip too."""

    def __repr__(self) -> str:
        lines = [f"Predicted on the {self.gpu_name}"]
        lines += [f"{each.time_us:12.1f} µs  {each.config}" for each in self.ranked]
        for heading, problems in (("not predicted", self.not_predicted), ("invalid", self.invalid)):
            lines += [f"{heading:>15}  {config}\n{'':19}{reason}" for config, reason in problems]
        return "\n".join(lines)


def autotuner_of(kernel: Any) -> Any:
    for layer in layers_of(kernel):
        if isinstance(layer, Autotuner):
            return layer
    raise TypeError("the kernel has no triton.autotune beneath this")


def rank_configs(
    kernel: Any, configs: Sequence[Any], grid: Any, arguments: Mapping[str, Any], gpu: FilePath | None, warm: bool
) -> Ranking:
    target = find_gpu(gpu)
    if target.stands_in:
        warnings.warn(f"this computer's GPU has no description, so the {target.name} is modelled", stacklevel=3)
    ranking = Ranking(target.name)
    for config in configs:
        if conflicts := config.kwargs.keys() & arguments.keys():
            raise TypeError(f"`{min(conflicts)}` is both given and autotuned")
        try:
            launch = Launch(kernel, grid, **{**arguments, **config.all_kwargs()})
            if not ranking.ranked:
                launch.warn_of_doubts()
            ranking.ranked.append(Candidate(config, predict(launch.compiled(target.arch), gpu=gpu, warm=warm)))
        except (CompileTimeAssertionFailure, OutOfResources, PTXASError) as error:
            ranking.invalid.append((config, str(error).strip() or type(error).__name__))
        except Error as error:
            problems = ranking.invalid if error.gpu_would_refuse else ranking.not_predicted
            problems.append((config, error.message))
    ranking.ranked.sort(key=lambda candidate: candidate.time_us)
    return ranking


def rank(kernel: Any, grid: Any, *, gpu: FilePath | None = None, warm: bool = False) -> Callable[..., Ranking]:
    """`rank(kernel, grid)(*args)` predicts `kernel[grid](*args)` in each configuration of its triton.autotune."""
    configs = autotuner_of(kernel).configs

    def with_arguments(*args: Any, **kwargs: Any) -> Ranking:
        return rank_configs(kernel, configs, grid, by_name(kernel, args, kwargs), gpu, warm)

    return with_arguments


class Pruner:
    """An autotuner's `early_config_prune`. It prunes what the one before it has left."""

    def __init__(self, autotuner: Any, keep: int, gpu: FilePath | None, warm: bool) -> None:
        self.kernel = autotuner.fn
        self.earlier = autotuner.early_config_prune
        self.keep = keep
        self.gpu = gpu
        self.warm = warm
        self.ranking: Ranking | None = None

    def __call__(self, configs: Sequence[Any], named_args: Mapping[str, Any], /, **kwargs: Any) -> list[Any]:
        if self.earlier is not None:
            configs = self.earlier(configs, named_args, **kwargs)
        if len(configs) <= self.keep:
            return list(configs)
        grid = kwargs.pop("grid")
        kwargs.pop("warmup", None)
        ranking = rank_configs(self.kernel, configs, grid, {**named_args, **kwargs}, self.gpu, self.warm)
        self.ranking = ranking
        unknown = [config for config, _ in ranking.not_predicted]
        if unknown:
            count = f"{len(unknown)} of {len(configs)} configurations"
            warnings.warn(f"{count} cannot be predicted, and are kept: {ranking.not_predicted[0][1]}", stacklevel=2)
        kept = [candidate.config for candidate in ranking.ranked[: self.keep]] + unknown
        # If none is valid, Triton's own error says why.
        return kept or list(configs)


def prune(keep: int = 3, *, gpu: FilePath | None = None, warm: bool = False) -> Callable[[Kernel], Kernel]:
    """Goes above `@triton.autotune`, which then times the `keep` predicted fastest, and any that are not predicted."""
    if not isinstance(keep, int) or keep < 1:
        raise ValueError(f"`keep` is {keep!r}, and not a count: write @prune(keep=3)")

    def install(kernel: Kernel) -> Kernel:
        autotuner = autotuner_of(kernel)
        autotuner.early_config_prune = Pruner(autotuner, keep, gpu, warm)
        return kernel

    return install
