use super::*;

const CPU: Core = Core::OutOfOrder { width: 4, window: 128 };

fn step(reads: &[Register], writes: &[Register], latency: u32) -> Step {
    Step { reads: reads.into(), writes: writes.into(), latency, slots: 1, ..Step::default() }
}

fn flow(flow: Flow) -> Step {
    Step { flow, ..step(&[], &[], 1) }
}

/// The turn of the first loop, and the cost of each step.
fn estimate(core: Core, waves: u32, steps: Vec<Step>) -> (Turn, Vec<f64>) {
    let routine = Routine { symbol: String::new(), loc: Loc::NONE, steps, bytes: 0, core, work_items: 1 };
    let Estimate { parts, costs, .. } = Estimate::new(&routine, &Nest::new(&routine.steps), waves);
    (parts[1].turn, costs)
}

fn looping(body: impl IntoIterator<Item = Step>) -> Vec<Step> {
    [step(&[], &[], 1)].into_iter().chain(body).chain([flow(Flow::Branch(1)), flow(Flow::Leave)]).collect()
}

#[test]
fn only_latency_that_comes_round_the_loop_bounds_it() {
    let (turn, costs) = estimate(CPU, 1, looping([step(&[0], &[1], 9), step(&[1, 2], &[2], 4)]));
    assert_eq!((turn.cycles, turn.bound), (4.0, "dependent results"));
    assert!(costs[2] > 10.0 * costs[1]);

    let accumulating = Step { late_read: Some((2, 2)), ..step(&[1, 2], &[2], 4) };
    assert_eq!(estimate(CPU, 1, looping([accumulating])).0.cycles, 2.0);
}

#[test]
fn the_busiest_units_bound_independent_work() {
    let dividing = Step { usage: [("divider", 5.0)].into_iter().collect(), ..step(&[0], &[1], 9) };
    let (turn, _) = estimate(CPU, 1, looping([dividing.clone(), dividing]));
    assert_eq!((turn.cycles, turn.bound), (10.0, "divider"));
}

#[test]
fn other_waves_hide_a_stall() {
    let load = Step { accesses_memory: true, ..step(&[0], &[1], 30) };
    for (waves, busy_cycles, bound) in [(2, 16.0, "memory latency"), (16, 3.0, "instruction issue")] {
        let (turn, _) = estimate(Core::InOrder, waves, looping([load.clone(), step(&[1], &[2], 1)]));
        assert_eq!((turn.cycles, turn.busy_cycles, turn.bound), (32.0, busy_cycles, bound));
    }
}

#[test]
fn cold_code_at_the_end_is_in_its_loop_and_costs_nothing() {
    let mut steps = looping([flow(Flow::Branch(5)), step(&[], &[], 1)]);
    steps.extend([step(&[0], &[0], 50), flow(Flow::Jump(3))].map(|step| Step { is_cold: true, ..step }));
    assert_eq!([1, 4, 5].map(|index| Nest::new(&steps).depth(index)), [1, 0, 1]);
    let (turn, costs) = estimate(CPU, 1, steps);
    assert!(turn.cycles < 1.0 && costs[5] == 0.0);
}

#[test]
fn a_spill_is_traced_through_copies_and_round_a_loop() {
    let moving = |transfer| Step { transfer: Some(transfer), ..step(&[], &[], 1) };
    let steps = looping([
        moving(Transfer::Reload { slot: 0, to: 1 }),
        Step { loc: Loc(7), ..step(&[1], &[2], 1) },
        moving(Transfer::Copy { from: 2, to: 3 }),
        moving(Transfer::Spill { from: 3, slot: 0 }),
    ]);
    let found = spilled_values(&steps, &Nest::new(&steps));
    assert_eq!((found.len(), found[&1], found[&4]), (2, Loc(7), Loc(7)));
}

#[test]
fn each_side_of_a_branch_has_its_own_spill_slots() {
    let moving = |transfer| Step { transfer: Some(transfer), ..step(&[], &[], 1) };
    let side = |line| {
        [
            moving(Transfer::Reload { slot: 0, to: 1 }),
            Step { loc: Loc(line), ..step(&[1], &[1], 1) },
            Step { flow: Flow::Leave, ..moving(Transfer::Spill { from: 1, slot: 0 }) },
        ]
    };
    let start = [
        Step { loc: Loc(1), ..step(&[], &[1], 1) },
        Step { flow: Flow::Branch(5), ..moving(Transfer::Spill { from: 1, slot: 0 }) },
    ];
    let steps = [&start[..], &side(2), &side(3)].concat();
    let found = spilled_values(&steps, &Nest::new(&steps));
    assert_eq!([2, 4, 5, 7].map(|index| found[&index]), [1, 2, 1, 3].map(Loc));
}
