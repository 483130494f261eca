"""The whole loop: self-play on every core, which training and rating borrow from in turn."""

import signal
import sys
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

import torch

from . import TrainerError, rating, report, usage
from .checkpoint import Checkpoint
from .data import GAMES_SUFFIX, Server, import_games
from .export import Drift, Strayed, export
from .files import write_atomically
from .fleet import Fleet
from .graph import Precision
from .learner import Learner, has_bfloat16, pick_device, server_threads
from .model import SEPARABLE
from .origin import begin, design_of
from .replay import Replay, minimum_window
from .run import Run, State
from .settings import Settings
from .workers import Workers

_EXPORT_POSITIONS = 256
_MAX_REFUSALS = 5
_RATING_RESERVE = 1.5
"""A round begins only when this many times its expected length may be spent."""
_STATUS_SECONDS, _REPORT_SECONDS = 30, 900


def train(
    engine: Path,
    run: Run,
    source: Path | None,
    preset: Settings,
    changes: Mapping[str, str],
    *,
    starter: Path | None = None,
    starts: Path | None = None,
    minutes: float | None = None,
    cluster: str | None = None,
) -> None:
    """Begin a run, or carry one on, until it is stopped or `minutes` have passed.

    With the address of a `cluster`, all self-play is done there.
    """
    with run.owned():
        if run.exists():
            state, checkpoint = run.load_state(), run.load_checkpoint()
            state.settings = state.settings.changed(changes)
            if design_of(engine, state.settings) != checkpoint.network.design:
                raise TrainerError("a run cannot change its design; begin another RUN")
            print(f"Carrying on {run.folder} from step {checkpoint.steps:,}, with its settings")
        else:
            checkpoint, settings = begin(engine, source, preset, changes)
            state = State(settings, first_samples=checkpoint.samples)
            print(f"Beginning {run.folder} from {source or 'nothing'}")
        device = pick_device(state.settings.device)
        write_atomically(run.engine, engine.read_bytes())
        run.engine.chmod(0o755)
        if starts and starts.suffix == GAMES_SUFFIX:
            with Server(engine, state.settings.rules, state.settings.planes) as checker:
                checker.add(starts)
            write_atomically(run.starts, starts.read_bytes())
        elif starts:
            import_games(engine, state.settings.rules, starts, run.starts)
        if starter and checkpoint.network.design.rules == "copenhagen11x11":
            write_atomically(run.networks / rating.file_of(rating.STARTER), starter.read_bytes())
        if not run.exists():
            run.save_checkpoint(checkpoint)
        run.save_state(state)
        with ExitStack() as stack:
            _Loop(run, state, checkpoint, device, minutes, cluster, stack).go()
        print(report.write(run))


class _Loop:
    def __init__(
        self,
        run: Run,
        state: State,
        checkpoint: Checkpoint,
        device: torch.device,
        minutes: float | None,
        cluster: str | None,
        stack: ExitStack,
    ) -> None:
        self._run, self._state, self._settings = run, state, state.settings
        self._began, self._limit = state.seconds, minutes and 60 * minutes
        self._ticked, self._stopping, self._refusals = time.monotonic(), False, 0
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, self._stop))
        settings, cuda = state.settings, device.type == "cuda"
        cores = settings.count_cores()
        self._share = cores if cluster else max(1, cores // 3)
        """The cores that training or rating takes."""
        torch.set_num_threads(self._share)
        plays_on_gpu = cuda and settings.selfplay_device != "cpu" and not cluster
        self._cluster = cluster
        self._precision: Precision = "fp16" if plays_on_gpu else "int8"
        self._learner = Learner(checkpoint, settings, device)
        self._server = stack.enter_context(
            Server(
                run.engine,
                settings.rules,
                settings.planes,
                threads=server_threads(settings, device),
            )
        )
        self._replay = Replay(run, state, self._server)
        # This takes in the games that self-play hands over as it ends.
        stack.callback(self._replay.collect)
        self._has_games = False
        self._collect()
        if not self._has_games:
            self._renew_network()
        self._workers: Workers | Fleet = (
            stack.enter_context(Fleet(run, settings, cluster))
            if cluster
            else stack.enter_context(Workers(run, settings, cores, cuda=plays_on_gpu))
        )
        arithmetic = "bfloat16" if has_bfloat16(device) else "float32"
        print(f"{cores} cores; training on {device} in {arithmetic}; {self._precision} self-play")
        self._log("start", settings=asdict(settings), device=device.type, cores=cores)

    def go(self) -> None:
        state, replay = self._state, self._replay
        shown = drawn = state.seconds
        while self._progress() is not None:
            self._workers.revive()
            self._collect()
            self._workers.keep_pace(
                replay.is_ready() and state.credit >= 2 * replay.stint_samples()
            )
            if self._rating_is_due():
                with self._workers.borrowed(self._share):
                    self._rate()
            elif replay.is_ready() and state.credit >= replay.stint_samples():
                with self._workers.borrowed(
                    self._share if self._learner.device.type == "cpu" else 1
                ):
                    self._train()
                shown = state.seconds
            else:
                time.sleep(0.25)
            if state.seconds - shown > _STATUS_SECONDS:
                shown = state.seconds
                wanted = (
                    f"{replay.window[0]:,} of {minimum_window(state):,} positions in the window"
                )
                self._say("playing" if replay.is_ready() else wanted)
                self._run.save_state(state)
            if state.seconds - drawn > _REPORT_SECONDS:
                drawn = state.seconds
                report.write(self._run)
        # The checkpoint counts the core-hours, and games may have been played since the last step.
        self._run.save_checkpoint(self._learner.checkpoint())
        self._run.save_state(state)

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _tick(self) -> float:
        now = time.monotonic()
        self._state.seconds += now - self._ticked
        self._ticked = now
        return self._state.seconds

    def _progress(self) -> float | None:
        """Sit out any pause. Return the share of the time limit used, or None to stop."""
        used = self._tick() - self._began
        if self._run.order() == "pause":
            with self._workers.paused():
                self._run.mark_paused(True)
                self._say("paused")
                while self._run.order() == "pause" and not self._stopping:
                    time.sleep(0.2)
            self._run.mark_paused(False)
            self._ticked = time.monotonic()
        done = used / self._limit if self._limit else 0.0
        return None if self._stopping or done >= 1 or self._run.order() == "stop" else done

    def _collect(self) -> None:
        """Take in new games. The first ones allow an export in reduced precision."""
        self._replay.collect()
        if self._replay.window[0] and not self._has_games:
            self._has_games = True
            self._renew_network()
            if all(name == rating.STARTER for name in self._ladder()):
                with suppress(Strayed):
                    self._join_ladder()

    def _export(self, precision: Precision) -> tuple[bytes, Drift]:
        network, settings = self._learner.checkpoint().network, self._settings
        if self._has_games:
            return export(network, precision, self._server, _EXPORT_POSITIONS)
        with Server(self._run.engine, settings.rules, settings.planes) as server:
            server.add_random(64)
            return export(network, precision, server, _EXPORT_POSITIONS)

    def _export_for_play(self, precision: Precision) -> tuple[bytes, Drift]:
        """Reduced precision is fitted to the run's own games: random ones are too unlike them.

        A separable network is trained in integers, and needs no fitting.
        """
        if self._has_games or self._settings.block == SEPARABLE:
            try:
                return self._export(precision)
            except Strayed as error:
                print(f"Trying float32 for self-play, since {error}", file=sys.stderr)
        return self._export("float32")

    def _renew_network(self) -> Drift | None:
        """Give self-play the newest network, unless its export is refused."""
        try:
            model, drift = self._export_for_play(self._precision)
            models = {self._run.current: model}
            if self._cluster and self._settings.selfplay_device != "cpu":
                models[self._run.current_gpu] = self._export_for_play("fp16")[0]
        except Strayed as error:
            self._refusals += 1
            if self._refusals >= _MAX_REFUSALS or not self._run.current.exists():
                raise
            print(f"Self-play keeps its network, since {error}", file=sys.stderr)
            return None
        if self._cluster:
            self._replay.customs.note_export(*models.values())
        for path, model in models.items():
            write_atomically(path, model)
        self._refusals = 0
        return drift

    def _train(self) -> None:
        state, replay, learner = self._state, self._replay, self._learner
        steps = replay.stint_samples() // self._settings.batch
        stint = learner.train(self._server, steps, self._progress)
        if not stint.samples:
            return
        state.credit -= stint.samples
        state.training_seconds += stint.seconds
        state.loading_seconds += stint.loading_seconds
        started = self._tick()
        self._run.save_checkpoint(learner.checkpoint())
        self._run.save_state(state)
        drift = self._renew_network()
        state.export_seconds += self._tick() - started
        trained = learner.samples - state.first_samples
        self._log(
            "train",
            samples=learner.samples,
            losses={name: round(loss, 5) for name, loss in stint.losses.items()},
            learning_rate=learner.rate,
            window=replay.window[0],
            reuse=trained / replay.weighted(replay.full, replay.quick),
            samples_per_second=stint.samples / stint.seconds,
            loading_share=stint.loading_seconds / stint.seconds,
            evaluations_per_core_second=self._workers.rate(),
            drift=drift and drift._asdict(),
            memory_mb=usage.memory_mb(),
        )
        losses = stint.losses
        self._say(f"policy {losses['policy']:.3f}, value {losses['value']:.3f}")

    def _ladder(self) -> list[str]:
        files = self._run.networks.glob(rating.file_of("*"))
        return sorted((path.name.partition(".")[0] for path in files), key=rating.steps_of)

    def _join_ladder(self) -> str:
        name = rating.name_at(self._learner.steps)
        write_atomically(self._run.networks / rating.file_of(name), self._export("int8")[0])
        return name

    def _rating_allowance(self) -> float:
        """The seconds that rating could take from now on and still be within its share."""
        share = self._settings.rating_share
        return (share * self._tick() - self._state.rating_seconds) / (1 - share)

    def _rating_is_due(self) -> bool:
        settings, replay, expected = self._settings, self._replay, self._state.round_seconds
        rated = max([0, *map(rating.steps_of, self._ladder())])
        if not (settings.rating_share and self._has_games) or self._learner.steps <= rated:
            return False
        if not expected:
            if not (replay.games and (rate := self._workers.rate())):
                return False
            plies = 4 * settings.rating_pairs * replay.plies / replay.games
            expected = 2 + plies * settings.rating_nodes / (rate * self._share)
        return self._rating_allowance() >= _RATING_RESERVE * expected

    def _rate(self) -> None:
        state, started = self._state, self._tick()
        deadline, complete = started + self._rating_allowance(), False

        def go_on() -> bool:
            is_told = self._stopping or self._run.order() in ("pause", "stop")
            is_over = self._limit and self._tick() - self._began >= self._limit
            return not (is_told or is_over) and self._tick() < deadline - 0.5

        opponents, results = rating.opponents(self._ladder()), []
        try:
            name = self._join_ladder()
            for opponent in opponents:
                result = rating.play(
                    self._run, self._settings, (name, opponent), self._share, go_on
                )
                if not result:
                    self._say(f"the match against {opponent} was called off")
                    break
                results.append(result)
                self._log("rating", **result)
                self._say(f"scores {result['score']:.0%} against {opponent}")
            else:
                complete = True
        except TrainerError as error:
            print(f"No rating, since {error}", file=sys.stderr)
        if opponents and not results:
            unrated = rating.file_of(rating.name_at(self._learner.steps))
            (self._run.networks / unrated).unlink(missing_ok=True)
        spent = self._tick() - started
        state.rating_seconds += spent
        state.round_seconds = spent if complete else max(spent, state.round_seconds, 10)
        self._run.save_state(state)

    def _log(self, kind: str, **fields: object) -> None:
        when = {"seconds": round(self._tick(), 1), "steps": self._learner.steps}
        self._run.log({"event": kind, **when, **fields})

    def _say(self, news: str) -> None:
        minutes, games, steps = self._state.seconds / 60, self._replay.games, self._learner.steps
        print(f"{minutes:6.1f} min, {games:,} games, step {steps:,}: {news}", flush=True)
