//! The rows of the instructions that access or order memory.

use pisac_ir::{Order, Space};

use super::{FLOAT, LENGTHS, Words, defaulted, op, optional, required, row, ty};
use crate::shape::DataType;
use crate::table::operands::{ADDRESS, DATA, DST, PARAM, Pattern, REG};
use crate::table::qualifiers::{Choice, Field};
use crate::table::{Meaning as M, Operation, Row, Rule};

const READ_SPACE: Choice = defaulted(Field::Space, &["generic", "global", "shared", "private", "const"]);
const WRITE_SPACE: Choice = defaulted(Field::Space, &["generic", "global", "shared", "private"]);
const ATOMIC_SPACE: Choice = defaulted(Field::Space, &["generic", "global", "shared"]);
const UPDATE_SPACE: Choice = required(Field::Space, ATOMIC_SPACE.words);
const WEAK: Choice = optional(Field::Marker, &["weak"]);
const UPDATE_ORDER: Choice = defaulted(Field::Order, &["relaxed", "release", "acquire", "acq_rel"]);
const SCOPE: Choice = optional(Field::Scope, &["workgroup", "gpu", "system"]);
const ACCESS_LENGTH: Choice = optional(Field::Vector, &["v2", "v3", "v4", "v8"]);
const ACCESSED: Choice = ty(&["8b", "16b", "32b", "64b"]);
const ATOMIC: Choice = ty(&["16b", "32b", "64b", "128b"]);
const ATOMIC_CACHE: Choice = optional(Field::Cache, &["uc", "L2wb", "L3wb"]);
const READ_CACHE: Choice = optional(
    Field::Cache,
    &[
        "L1uc.L2uc.L3uc",
        "L1uc.L2uc.L3c",
        "L1uc.L2c.L3uc",
        "L1uc.L2c.L3c",
        "L1c.L2uc.L3uc",
        "L1c.L2uc.L3c",
        "L1c.L2c.L3uc",
        "L1c.L2c.L3c",
        "L1s.L2uc.L3uc",
        "L1s.L2uc.L3c",
        "L1s.L2c.L3uc",
        "L1s.L2c.L3c",
        "ri",
    ],
);
const WRITE_CACHE: Choice = optional(
    Field::Cache,
    &[
        "L1uc.L2uc.L3uc",
        "L1uc.L2uc.L3wb",
        "L1uc.L2wb.L3uc",
        "L1uc.L2wb.L3wb",
        "L1wt.L2uc.L3uc",
        "L1wt.L2uc.L3wb",
        "L1wt.L2wb.L3uc",
        "L1wt.L2wb.L3wb",
        "L1s.L2uc.L3uc",
        "L1s.L2uc.L3wb",
        "L1s.L2wb.L3uc",
        "L1wb.L2uc.L3uc",
        "L1wb.L2wb.L3uc",
        "L1wb.L2uc.L3wb",
    ],
);

const UNCACHED_SHARED: Rule = Rule {
    text: "shared memory takes no cache control",
    blames: Field::Cache,
    is_broken: |q| q.has_cache_control && q.space == Space::Shared,
};
const THREE_ELEMENTS: Rule = Rule {
    text: "`.v3` needs `.32b` or `.64b`",
    blames: Field::Vector,
    is_broken: |q| q.elements == 3 && q.ty.bits() < 32,
};
const MANY_ELEMENTS: Rule = Rule {
    text: "more than four elements need `.32b`",
    blames: Field::Vector,
    is_broken: |q| q.elements > 4 && q.ty != DataType::B32,
};
const UNSCOPED_RELAXED: Rule = Rule {
    text: "a scope needs an order other than `.relaxed`",
    blames: Field::Scope,
    is_broken: |q| q.scope.is_some() && q.order == Order::Relaxed,
};
const PLAIN_ACCESS: &[Rule] = &[UNCACHED_SHARED, THREE_ELEMENTS, MANY_ELEMENTS];
const ATOMIC_ACCESS: &[Rule] = &[UNCACHED_SHARED, UNSCOPED_RELAXED];
const FLOAT_UPDATE: &[Rule] = &[
    UNCACHED_SHARED,
    UNSCOPED_RELAXED,
    Rule {
        text: "`.df` needs `.global`, with `.add` or `.sub`",
        blames: Field::Type,
        is_broken: |q| {
            let sums = matches!(q.operation, Operation::Add | Operation::Sub);
            q.ty == DataType::Df && !(q.space == Space::Global && sums)
        },
    },
];
const INTEGER_UPDATE: &[Rule] = &[
    UNCACHED_SHARED,
    UNSCOPED_RELAXED,
    Rule {
        text: "`.incwrap` and `.decwrap` need 32 or 64 bits",
        blames: Field::Type,
        is_broken: |q| {
            q.ty == DataType::B16
                && matches!(q.operation, Operation::IncrementWrap | Operation::DecrementWrap)
        },
    },
    Rule {
        text: "`.64b` needs `.global` or `.cas`",
        blames: Field::Type,
        is_broken: |q| {
            q.ty == DataType::B64 && q.space != Space::Global && q.operation != Operation::CompareExchange
        },
    },
    Rule {
        text: "`.128b` needs `.xchg` or `.cas`",
        blames: Field::Type,
        is_broken: |q| {
            q.ty == DataType::B128 && !matches!(q.operation, Operation::Exchange | Operation::CompareExchange)
        },
    },
];

const fn update(operations: Words, types: Choice) -> [Choice; 6] {
    [UPDATE_SPACE, UPDATE_ORDER, SCOPE, ATOMIC_CACHE, op(operations), types]
}

const INTEGER_UPDATES: Words =
    &["add", "sub", "smin", "smax", "umin", "umax", "and", "or", "xor", "xchg", "incwrap", "decwrap"];
const UPDATED: &[Pattern] = &[DST, ADDRESS, REG];
const SWAPPED: &[Pattern] = &[DST, ADDRESS, REG, REG];
const UPDATES: &str = "Combines b into memory atomically, and gives the old value";
const SWAPS: &str = "Stores c if memory equals b, atomically, and gives the old value";

pub(super) const MEMORY: &[Row] = &[
    row("fatom", &update(&["add", "sub", "min", "max"], FLOAT), UPDATED, M::AtomicUpdate, UPDATES)
        .with(FLOAT_UPDATE),
    row("fatom", &update(&["cas"], FLOAT), SWAPPED, M::AtomicUpdate, SWAPS).with(FLOAT_UPDATE),
    row("iatom", &update(INTEGER_UPDATES, ATOMIC), UPDATED, M::AtomicUpdate, UPDATES).with(INTEGER_UPDATE),
    row("iatom", &update(&["cas"], ATOMIC), SWAPPED, M::AtomicUpdate, SWAPS).with(INTEGER_UPDATE),
    row(
        "iatom",
        &update(&["inc", "dec"], ATOMIC),
        &[DST, ADDRESS],
        M::AtomicUpdate,
        "Adds or subtracts 1 atomically, and gives the old value",
    )
    .with(INTEGER_UPDATE),
    row(
        "ld",
        &[READ_SPACE, WEAK, READ_CACHE, ACCESS_LENGTH, ACCESSED],
        &[DATA.written(), ADDRESS],
        M::Load,
        "Loads",
    )
    .with(PLAIN_ACCESS),
    row(
        "ld",
        &[
            ATOMIC_SPACE,
            required(Field::Order, &["relaxed", "acquire", "seq_cst"]),
            SCOPE,
            ATOMIC_CACHE,
            ATOMIC,
        ],
        &[DST, ADDRESS],
        M::AtomicLoad,
        "Loads atomically",
    )
    .with(ATOMIC_ACCESS),
    row(
        "ld.param",
        &[optional(Field::Vector, LENGTHS), ACCESSED],
        &[DATA.written(), PARAM],
        M::LoadParam,
        "Loads from a kernel parameter",
    )
    .with(&[THREE_ELEMENTS, MANY_ELEMENTS]),
    row(
        "st",
        &[WRITE_SPACE, WEAK, WRITE_CACHE, ACCESS_LENGTH, ACCESSED],
        &[ADDRESS, DATA],
        M::Store,
        "Stores",
    )
    .with(PLAIN_ACCESS),
    row(
        "st",
        &[
            ATOMIC_SPACE,
            required(Field::Order, &["relaxed", "release", "seq_cst"]),
            SCOPE,
            ATOMIC_CACHE,
            ATOMIC,
        ],
        &[ADDRESS, REG],
        M::AtomicStore,
        "Stores atomically",
    )
    .with(ATOMIC_ACCESS),
];

const FENCE_ORDER: Choice = defaulted(Field::Order, &["acq_rel", "acquire", "release", "seq_cst"]);

pub(super) const SYNCHRONISATION: &[Row] = &[
    row("barrier.workgroup", &[], &[], M::Barrier, "Waits for the work-group's remaining work-items"),
    row(
        "fence",
        &[
            defaulted(Field::Space, &["generic", "shared"]),
            FENCE_ORDER,
            required(Field::Scope, &["workgroup", "gpu"]),
        ],
        &[],
        M::Fence,
        "Orders accesses to shared memory and, if generic, to global memory",
    ),
    row(
        "fence",
        &[required(Field::Space, &["global"]), FENCE_ORDER, required(Field::Scope, SCOPE.words)],
        &[],
        M::Fence,
        "Orders accesses to global memory",
    ),
    row(
        "fence",
        &[required(Field::Scope, &["subgroup"])],
        &[],
        M::Fence,
        "Orders accesses within the sub-group",
    ),
];
