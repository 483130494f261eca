//! Time controls, and how long to think under each. All times are in seconds.

use std::time::Duration;

/// A bank with no other income is spread over this many moves, however many have been played.
const MOVES_AHEAD: f64 = 40.0;
/// With an increment or overtime to fall back on, the bank can be spent sooner.
const MOVES_AHEAD_WITH_INCOME: f64 = 20.0;
/// A move that may end early is allowed this many times its even share of the clock.
const STRETCH: f64 = 1.6;
/// The most of the remaining simulations by which a second move is expected to gain on the first.
const CATCH_UP_SHARE: f64 = 0.6;
/// A search's speed is not trusted until this share of its time has passed.
const TRIAL_SHARE: f64 = 1.0 / 32.0;

/// The time that a move may take, the way to the referee included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance {
    pub seconds: f64,
    /// Whether to stop once the choice is [settled](is_settled), and keep the rest for later moves.
    pub saves: bool,
}

impl Allowance {
    pub fn fixed(seconds: f64) -> Allowance {
        Allowance { seconds, saves: false }
    }

    /// Where a limit on every move binds, later moves could not use what this one saved.
    pub fn at_most(self, longest: f64) -> Allowance {
        if longest < self.seconds { Allowance::fixed(longest) } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeControl {
    /// The increment comes after each move; none is sudden death. The bank never exceeds `cap`, and
    /// no move may take longer than `longest`.
    Fischer { main: f64, increment: f64, cap: f64, longest: f64 },
    /// After the main time, each move has a period. Spare periods are never used.
    Byoyomi { main: f64, period: f64 },
    /// After the main time, each period must last for `stones` moves.
    Canadian { main: f64, period: f64, stones: u32 },
}

impl TimeControl {
    pub fn fischer(main: f64, increment: f64) -> TimeControl {
        TimeControl::Fischer { main, increment, cap: f64::INFINITY, longest: f64::INFINITY }
    }
}

/// One side's time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    control: TimeControl,
    main: f64,
    /// What is left of the present overtime period, and the moves that it must last for.
    period: f64,
    stones: u32,
}

impl Clock {
    pub fn new(control: TimeControl) -> Clock {
        let (main, period, stones) = match control {
            TimeControl::Fischer { main, .. } => (main, 0.0, 1),
            TimeControl::Byoyomi { main, period } => (main, period, 1),
            TimeControl::Canadian { main, period, stones } => (main, period, stones.max(1)),
        };
        Clock { control, main, period, stones }
    }

    /// The clock as it was before the first move.
    pub fn restarted(&self) -> Clock {
        Clock::new(self.control)
    }

    /// Takes the referee's word. `stones` is 0 in main time; after it, it counts the moves left in a
    /// Canadian period, or the byo-yomi periods.
    pub fn set(&mut self, seconds: f64, stones: u32) {
        let (seconds, fresh) = (seconds.max(0.0), self.restarted());
        let is_fischer = matches!(self.control, TimeControl::Fischer { .. });
        *self = if is_fischer || stones == 0 && (fresh.main > 0.0 || seconds == 0.0) {
            Clock { main: seconds, ..fresh }
        } else if matches!(self.control, TimeControl::Canadian { .. }) && stones > 0 {
            Clock { main: 0.0, period: seconds, stones, ..fresh }
        } else {
            Clock { main: 0.0, period: seconds.min(fresh.period), ..fresh }
        };
    }

    /// Keeps time for a referee that does not tell it.
    pub fn spend(&mut self, seconds: f64) {
        let overrun = seconds - self.main;
        self.main = (-overrun).max(0.0);
        match self.control {
            TimeControl::Fischer { increment, cap, .. } => {
                self.main = (self.main + increment).min(cap)
            }
            TimeControl::Canadian { .. } if overrun > 0.0 && self.stones > 1 => {
                (self.period, self.stones) = ((self.period - overrun).max(0.0), self.stones - 1);
            }
            _ if overrun > 0.0 => *self = Clock { main: 0.0, ..self.restarted() },
            _ => {}
        }
    }

    pub fn allowance(&self) -> Allowance {
        let TimeControl::Fischer { increment, cap, longest, .. } = self.control else {
            let overtime = self.period / f64::from(self.stones);
            return Allowance::fixed(self.main / MOVES_AHEAD_WITH_INCOME + overtime);
        };
        // With no increment, a run of stretched moves could empty the bank for good.
        let saves = increment > 0.0 && self.main + increment <= cap;
        let ahead = if increment > 0.0 { MOVES_AHEAD_WITH_INCOME } else { MOVES_AHEAD };
        let share = (self.main / ahead + increment) * if saves { STRETCH } else { 1.0 };
        Allowance { seconds: share.min(self.main / 2.0), saves }.at_most(longest)
    }
}

/// Whether a `lead` in visits is likely to last through the time `left`, in a search that has made
/// `nodes` simulations in the time `spent`.
pub(super) fn is_settled(lead: u32, nodes: u64, spent: Duration, left: Duration) -> bool {
    let (spent, left) = (spent.as_secs_f64(), left.as_secs_f64());
    let knows_speed = nodes > 0 && spent >= TRIAL_SHARE * (spent + left);
    knows_speed && f64::from(lead) * spent > CATCH_UP_SHARE * nodes as f64 * left
}

/// How long to search when a move may take `allowance`: that less `lag` and a hundredth, but at
/// least a tenth of it.
pub fn thinking_time(allowance: f64, lag: f64) -> Duration {
    Duration::from_secs_f64((0.99 * allowance - lag).max(0.1 * allowance))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAG: f64 = 0.02;

    /// The time that each of 300 moves takes when `delay` is added on the way.
    fn moves(control: TimeControl, delay: f64) -> Vec<f64> {
        let mut clock = Clock::new(control);
        let next = |_| {
            let seconds = thinking_time(clock.allowance().seconds, LAG).as_secs_f64() + delay;
            clock.spend(seconds);
            seconds
        };
        (0..300).map(next).collect()
    }

    #[test]
    fn sudden_death_lasts_a_long_game_and_is_mostly_used() {
        let used: f64 = moves(TimeControl::fischer(60.0, 0.0), 0.002).iter().sum();
        assert!((50.0..60.0).contains(&used), "{used}");
    }

    #[test]
    fn fischer_never_spends_an_increment_before_it_comes() {
        for (main, increment) in [(60.0, 1.0), (1.0, 5.0), (0.2, 0.05)] {
            let mut bank = main;
            let times = moves(TimeControl::fischer(main, increment), LAG);
            for seconds in &times {
                assert!(*seconds < bank);
                bank += increment - seconds;
            }
            assert!(times[299] > 0.9 * increment);
        }
    }

    #[test]
    fn a_capped_move_is_never_longer() {
        let control =
            TimeControl::Fischer { main: 600.0, increment: 5.0, cap: 600.0, longest: 3.0 };
        assert!(moves(control, LAG).iter().all(|&seconds| seconds < 3.0));
    }

    #[test]
    fn time_is_saved_only_where_later_moves_can_use_it() {
        let allowance = |increment, cap, longest| {
            Clock::new(TimeControl::Fischer { main: 80.0, increment, cap, longest }).allowance()
        };
        assert_eq!(allowance(1.0, 100.0, 10.0), Allowance { seconds: 8.0, saves: true });
        assert_eq!(allowance(0.0, 100.0, 10.0), Allowance::fixed(2.0));
        assert_eq!(allowance(1.0, 80.0, 10.0), Allowance::fixed(5.0));
        assert_eq!(allowance(1.0, 100.0, 3.0), Allowance::fixed(3.0));
    }

    #[test]
    fn a_lead_is_weighed_against_the_simulations_to_come() {
        let seconds = Duration::from_secs;
        assert!(is_settled(1201, 1000, seconds(1), seconds(2)));
        assert!(!is_settled(1199, 1000, seconds(1), seconds(2)));
        // A kept tree's lead counts for nothing until the search has shown its speed.
        assert!(!is_settled(50_000, 10, seconds(1), seconds(40)));
        assert!(!is_settled(50_000, 0, seconds(1), seconds(2)));
    }

    #[test]
    fn byoyomi_never_loses_a_period() {
        let mut main = 30.0;
        for seconds in moves(TimeControl::Byoyomi { main, period: 2.0 }, LAG) {
            assert!(seconds < main + 2.0 && seconds > 1.9);
            main = (main - seconds).max(0.0);
        }
    }

    #[test]
    fn a_canadian_period_lasts_for_its_stones() {
        let times = moves(TimeControl::Canadian { main: 0.0, period: 10.0, stones: 5 }, LAG);
        assert!(times.chunks(5).all(|period| (9.5..10.0).contains(&period.iter().sum::<f64>())));
    }

    #[test]
    fn the_referees_word_replaces_our_count() {
        let mut clock = Clock::new(TimeControl::Canadian { main: 100.0, period: 30.0, stones: 10 });
        clock.set(4.0, 2);
        assert_eq!(clock.allowance(), Allowance::fixed(2.0));
        clock.set(20.0, 0);
        assert_eq!(clock.allowance(), Allowance::fixed(4.0));

        // With no main time, what is left can only be the period, whatever the count says.
        let mut clock = Clock::new(TimeControl::Canadian { main: 0.0, period: 0.5, stones: 1 });
        clock.set(0.5, 0);
        assert_eq!(clock.allowance(), Allowance::fixed(0.5));

        let mut clock = Clock::new(TimeControl::fischer(60.0, 10.0));
        clock.set(-1.0, 0);
        assert_eq!(thinking_time(clock.allowance().seconds, LAG), Duration::ZERO);
    }
}
