//! What is particular to a wave of two sub-groups. `tests/kernels/two-sub-groups.pisa` runs those that wait.

use crate::{compile, compiler};

fn assembly(body: &str) -> String {
    let source = format!(
        ".version 0.1; .target 100;
        .kernel @k(.param[8] .addrspace(global) %data, .param[4] %count) {{
          .reg .64b %at;
          .reg .32b %i, %n, %x, %y;
          .pred %p;
          ld.param.64b %at, [%data];
          ld.param.32b %n, [%count];
          mov.32b %i, %localid.x;
          mov.32b %x, 0;
          {body}
        }}"
    );
    // A label must stand alone on its line.
    let source = source.replace("again:", "\nagain:\n").replace("skip:", "\nskip:\n");
    compile(&compiler("gfx942"), &source).assembly().unwrap()
}

#[test]
fn the_halves_take_turns_only_where_one_may_wait_for_the_other() {
    let counted = "iadd.32b %i, %i, 64; ucmp.lt.32b %p, %i, %n; goto.cond %p, again;";
    let skip = "ucmp.ge.32b %p, %i, %n; goto.cond %p, skip; barrier.workgroup; st.global.32b [%at], %i; return; skip:";
    for (body, takes_turns) in [
        (
            "again: iatom.global.or.32b %x, [%at], %i; ucmp.eq.32b %p, %x, 0; goto.cond %p, again;".into(),
            true,
        ),
        (format!("again: iatom.global.add.32b %x, [%at], %i; st.global.32b [%at + 4], %x; {counted}"), false),
        (
            "again: mov.32b %y, %x; umad.32b %n, %y, %i, 1; iatom.global.cas.32b %x, [%at], %y, %n;
             ucmp.ne.32b %p, %x, %y; goto.cond %p, again;"
                .into(),
            false,
        ),
        (format!("{skip} return;"), false),
        (format!("{skip} st.global.32b [%at + 4], %n;"), true),
    ] {
        assert_eq!(assembly(&body).contains("s_swappc_b64"), takes_turns, "{body}");
    }
}
