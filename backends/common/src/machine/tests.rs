//! The passes on a toy target, whose code is written as it is dumped.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::EntityRef;
use pisac_ir::passes::Form;
use regalloc2::{MachineEnv, PReg, PRegSet};

use super::*;

#[derive(Clone)]
struct Toy {
    op: &'static str,
    results: Vec<Location>,
    sources: Vec<Location>,
}

impl Display for Toy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let show = |location: &Location| match location {
            Location::Virtual(reg) => format!("%{}", reg.index()),
            Location::Register(number) => format!("x{number}"),
            Location::Slot(number) => format!("s{number}"),
        };
        let results = self.results.iter().map(|result| show(result) + " =");
        let words = results.chain([self.op.to_owned()]).chain(self.sources.iter().map(show));
        f.write_str(&words.collect::<Vec<_>>().join(" "))
    }
}

impl Instruction for Toy {
    type Label = ();

    const CLASS_NAMES: [&'static str; 3] = [""; 3];

    fn operands(&self) -> impl Iterator<Item = Operand> {
        let operand = |role| {
            move |&location| Operand { class: Class::Int, location, role, constraint: Constraint::Reg }
        };
        self.results.iter().map(operand(Role::Def)).chain(self.sources.iter().map(operand(Role::Use)))
    }

    fn assign(&mut self, mut replace: impl FnMut(Reg, Role) -> Location) {
        for (locations, role) in [(&mut self.results, Role::Def), (&mut self.sources, Role::Use)] {
            for location in locations {
                if let Location::Virtual(reg) = *location {
                    *location = replace(reg, role);
                }
            }
        }
    }

    fn effects(&self) -> Effects {
        const MEMORY: Resources = Resources::of_target(0);
        match self.op {
            "load" => Effects { reads: MEMORY, ..Effects::default() },
            "store" | "call" => Effects { writes: MEMORY, must_run: true, ..Effects::default() },
            "cmp" | "adds" => Effects { writes: Resources::FLAGS, ..Effects::default() },
            "select" | "branch" => Effects { reads: Resources::FLAGS, ..Effects::default() },
            _ => Effects::default(),
        }
    }

    fn is_call(&self) -> bool {
        self.op == "call"
    }

    fn is_undefined(&self) -> bool {
        self.op == "undefined"
    }

    fn is_cheap(&self) -> bool {
        matches!(self.op, "one" | "two" | "splat")
    }

    fn computes_same(&self, other: &Self) -> bool {
        self.op == other.op && self.sources == other.sources
    }

    fn from_move(copy: Move, _: &Self) -> Self {
        Self { op: "move", results: vec![copy.to], sources: vec![copy.from] }
    }

    fn as_move(&self) -> Option<Move> {
        (self.op == "move").then(|| Move { class: Class::Int, to: self.results[0], from: self.sources[0] })
    }
}

fn location(word: &str) -> Location {
    let number: u32 = word[1..].parse().unwrap();
    match &word[..1] {
        "%" => Location::Virtual(Reg::from_u32(number)),
        "x" => Location::Register(number as u8),
        _ => Location::Slot(number),
    }
}

fn regs<'a>(words: impl Iterator<Item = &'a str>) -> Vec<Reg> {
    words.map(|word| Reg::from_u32(word[1..].parse().unwrap())).collect()
}

/// Each block is `PARAMETERS: INSTRUCTION; ...; EXIT -> BLOCK ARGUMENTS -> ...`.
fn parse(blocks: &[&'static str]) -> Function<Toy> {
    let inst = |text: &'static str| {
        let (results, rest) = text.split_once('=').unwrap_or(("", text));
        let mut words = rest.split_whitespace();
        let op = words.next().unwrap();
        Toy {
            op,
            results: results.split_whitespace().map(location).collect(),
            sources: words.map(location).collect(),
        }
    };
    let mut function = Function::new("test", Loc::NONE);
    function.classes.extend([Class::Int; 20]);
    for text in blocks {
        let (params, rest) = text.split_once(':').unwrap_or(("", text));
        let mut parts = rest.split("->");
        let mut insts: Vec<Toy> = parts.next().unwrap().split(';').map(inst).collect();
        let mut block = BlockData::new(insts.pop().unwrap());
        block.insts = insts;
        block.params = regs(params.split_whitespace());
        for mut words in parts.map(str::split_whitespace) {
            block
                .edges
                .push(Edge { target: Block::new(words.next().unwrap().parse().unwrap()), args: regs(words) });
        }
        function.blocks.push(block);
    }
    function
}

/// The operations of each block after `pass`.
fn after(blocks: &[&'static str], pass: impl FnOnce(&mut Function<Toy>)) -> Vec<String> {
    let mut function = parse(blocks);
    function.verify().unwrap();
    pass(&mut function);
    function.verify().unwrap();
    let ops = |block: &BlockData<Toy>| block.insts.iter().map(|inst| inst.op).collect::<Vec<_>>().join(" ");
    function.blocks.values().map(ops).collect()
}

fn registers(count: i32) -> Pressure {
    Pressure([count, 0, 0])
}

fn scheduled(blocks: &[&'static str], limit: i32) -> Vec<String> {
    let timing = |inst: &Toy| Timing {
        issue: 1,
        latency: if inst.op == "load" { 100 } else { 4 },
        is_slow: inst.op == "load",
    };
    after(blocks, |function| {
        schedule(function, timing, |_| Limits { slow: registers(limit), others: registers(limit) });
        assert!(Liveness::compute(function, &function.cfg()).peak_pressure(function)[Class::Int] <= limit);
    })
}

#[test]
fn the_verifier_names_each_broken_invariant() {
    let cases: [(&[&str], &str); 6] = [
        (&["%0 = one; %0 = two; return"], "%0 is defined twice"),
        (
            &["cmp; branch -> 1 -> 2", "%0 = one; jump -> 3", "jump -> 3", "return %0"],
            "no definition of %0 dominates",
        ),
        (&["cmp; branch -> 1 -> 2", "jump -> 2", "return"], "is critical"),
        (&["jump -> 1", "%0: return"], "do not match"),
        (&["cmp; jump -> 1", "%0 = select; return"], "the flags are not set"),
        (&["return", "return"], "nothing leads here"),
    ];
    for (blocks, expected) in cases {
        let fault = parse(blocks).verify().unwrap_err();
        assert!(fault.contains(expected), "{fault}");
    }
}

#[test]
fn a_value_is_live_only_on_the_paths_that_read_it() {
    let function = parse(&[
        "%0 = load; %1 = load; cmp; branch -> 1 -> 2",
        "%2 = load; %3 = add %1 %2; return %3",
        "return %0",
    ]);
    let liveness = Liveness::compute(&function, &function.cfg());
    assert_eq!(liveness.live_in(Block::new(1)), [Reg::new(1)]);
    let pressures: Vec<i32> = liveness.block_pressures(&function).values().map(|it| it[Class::Int]).collect();
    assert_eq!(pressures, [2, 2, 1]);
}

#[test]
fn dead_code_goes_with_its_cycles_and_its_flags() {
    let blocks = [
        "%0 = one; %1 = two; jump -> 1 %0 %1",
        "%2 %3: store %2; %4 = add %2; %5 = mul %3; cmp %3; %6 = select; cmp; branch -> 2 -> 3",
        "jump -> 1 %4 %5",
        "return",
    ];
    assert_eq!(after(&blocks, |function| _ = remove_dead_code(function)), ["one", "store add cmp", "", ""]);
}

#[test]
fn cheap_values_are_made_again_only_under_pressure() {
    let blocks = ["%0 = one; %1 = splat %0; %2 = load; %3 = load; store %2 %3; store %1; return"];
    let with = |limit| after(&blocks, |function| rematerialize(function, registers(limit)));
    assert_eq!(with(3), ["one splat load load store store"]);
    assert_eq!(with(2), ["load load store one splat store"]);
    let across_call = ["%0 = one; store %0; call; store %0; return"];
    assert_eq!(
        after(&across_call, |function| rematerialize(function, registers(99))),
        ["one store call one store"]
    );
}

#[test]
fn invariants_leave_a_nest_until_the_registers_are_full() {
    let blocks = [
        "%0 = load; jump -> 1",
        "jump -> 2",
        "%1 = one; store %0 %1; %2 = one; store %2; %3 = two; store %3; %4 = load; cmp %4; branch -> 3 -> 4",
        "jump -> 2",
        "cmp; branch -> 5 -> 6",
        "jump -> 1",
        "return",
    ];
    let with = |limit| {
        after(&blocks, |function| hoist(function, Idle::KeepRegisters, |_| registers(limit)))[..3].to_vec()
    };
    assert_eq!(with(2), ["load", "", "one store one store two store load cmp"]);
    assert_eq!(with(3), ["load one", "", "store store two store load cmp"]);
    assert_eq!(with(4), ["load one two", "", "store store store load cmp"]);
}

#[test]
fn an_invariant_may_take_the_register_of_a_value_that_the_loop_does_not_read() {
    let blocks = [
        "%0 = load; %1 = load; jump -> 1",
        "%2 = one; store %2 %1; %3 = load; cmp %3; branch -> 2 -> 3",
        "jump -> 1",
        "return %0",
    ];
    let with = |idle| after(&blocks, |function| hoist(function, idle, |_| registers(3))).remove(0);
    assert_eq!(with(Idle::KeepRegisters), "load load");
    assert_eq!(with(Idle::MaySpill), "load load one");
}

#[test]
fn loads_go_up_as_far_as_pressure_and_stores_allow() {
    let sum = [
        "%0 = load; %1 = neg %0; %2 = load; %3 = add %1 %2; %4 = load; %5 = add %3 %4; store %5; %6 = load; return %6",
    ];
    assert_eq!(scheduled(&sum, 9), ["load load load neg add add store load"]);
    assert_eq!(scheduled(&sum, 2), ["load load neg add load add store load"]);
}

#[test]
fn chains_interleave_but_nothing_comes_between_flags_and_their_reader() {
    let chains = ["%0 = a; %1 = a %0; %2 = a %1; %3 = b; %4 = b %3; %5 = b %4; return %2 %5"];
    assert_eq!(scheduled(&chains, 9), ["a b a b a b"]);
    let flags = ["%0 = load; cmp; %1 = select %0; %2 = adds; return %1 %2"];
    assert_eq!(scheduled(&flags, 9), ["load adds cmp select"]);
}

#[test]
fn a_counter_does_not_step_before_its_old_value_is_read() {
    let blocks = [
        "%0 = one; jump -> 1 %0",
        "%1: %2 = load; store %2 %1; %3 = step %1; %4 = other; cmp %3 %4; branch -> 2 -> 3",
        "jump -> 1 %3",
        "return",
    ];
    assert_eq!(scheduled(&blocks, 9)[1], "load other store step cmp");
}

/// A loop that rotates three values, and a call that one of them outlives.
const ROTATION: [&str; 4] = [
    "%0 = load; %1 = load; %2 = undefined; jump -> 1 %0 %1 %2",
    "%3 %4 %5: %6 = add %3 %4; cmp %6; branch -> 2 -> 3",
    "jump -> 1 %4 %5 %6",
    "store %5; call; return %4",
];

fn allocated(count: usize) -> Function<Toy> {
    let ints = (0..count).map(|index| PReg::new(index, Class::Int)).collect();
    let machine = MachineEnv {
        preferred_regs_by_class: [ints, PRegSet::empty(), PRegSet::empty()],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let mut function = parse(&ROTATION);
    allocate(&mut function, &machine, true).unwrap();
    function
}

#[test]
fn allocation_spills_only_what_it_must_and_passes_the_checker() {
    for count in [2, 8] {
        let function = allocated(count);
        check_allocation(&parse(&ROTATION), &function, Class::Int).unwrap();
        let slots = function.slots[Class::Int as usize];
        assert!(if count == 8 { slots == 1 } else { slots > 1 }, "{function}");
    }
}

#[test]
fn the_checker_finds_each_planted_fault() {
    let check = |blocks: [&'static str; 4]| check_allocation(&parse(&ROTATION), &parse(&blocks), Class::Int);
    let right = [
        "x0 = load; x1 = load; jump -> 1",
        "x3 = add x0 x1; cmp x3; branch -> 2 -> 3",
        "x0 = move x1; x1 = move x2; x2 = move x3; jump -> 1",
        "store x2; s0 = move x1; call; x0 = move s0; return x0",
    ];
    check(right).unwrap();
    let faults = [
        (0, "x1 = load; x0 = load; jump -> 1"),
        (1, "x1 = add x0 x1; cmp x1; branch -> 2 -> 3"),
        (2, "x1 = move x2; x0 = move x1; x2 = move x3; jump -> 1"),
        // This shows only from the second iteration on, since the first value is undefined.
        (2, "x0 = move x1; x1 = move x2; jump -> 1"),
        (3, "store x2; call; return x1"),
        (3, "store x2; s0 = move x1; call; x0 = move s1; return x0"),
        (3, "s0 = move x1; call; x0 = move s0; return x0"),
    ];
    for (block, text) in faults {
        let mut wrong = right;
        wrong[block] = text;
        assert!(check(wrong).is_err(), "{text}");
    }
}
