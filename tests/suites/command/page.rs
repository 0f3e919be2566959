//! The page, in headless Chromium.

use std::os::unix::fs::MetadataExt;

use crate::{Folder, finish};

/// The browser gets a dark system, and no network.
const BROWSER: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --user-data-dir=profile --window-size=1280,800 \
    --blink-settings=preferredColorScheme=0 --dump-dom";

#[test]
fn the_page_leads_from_a_line_to_its_code_in_a_long_program() {
    let folder = Folder::with(&["saxpy.pisa", "gemv.pisa"]);
    let padding = format!("// </div><script>document.title = 1</script> & {}\n", "long".repeat(40));
    folder.write("<b>.pisa", folder.text("gemv.pisa") + &padding + &"// A line.\n".repeat(30_000));
    let page = folder.pisac("compile <b>.pisa saxpy.pisa --target sve2,gfx1100 --emit html").text();
    assert_eq!(page.matches("<script>").count(), 1);
    assert!(["<b>", "src=", "href=", "url(", "@import"].iter().all(|text| !page.contains(text)));

    folder.write(
        "page.html",
        page.replace("</body>", &format!("<script>{}</script>", include_str!("page.js"))),
    );
    let mut browser = folder.command("chromium");
    browser.args(BROWSER.split(' ')).arg("--host-resolver-rules=MAP * ~NOTFOUND");
    // Chromium refuses to run as root in its sandbox.
    if folder.0.path("page.html").metadata().unwrap().uid() == 0 {
        browser.arg("--no-sandbox");
    }
    let document =
        finish(browser.arg(format!("file://{}", folder.0.path("page.html").display())), b"").text();
    let title = document.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    assert_eq!(title.unwrap().0, "all is well");
}
