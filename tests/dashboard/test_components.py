from fundus_core.locations import ROOT


def test_data_that_streamlit_withdraws_is_never_drawn(browser):
    script = (ROOT / "fundus_core/dashboard/web/dom.js").read_text("utf-8")
    script += "export const drawn = []; function render({ data }) { drawn.push(data); }"
    with browser.new_page() as page:
        drawn = page.evaluate(
            """async (script) => {
                const blob = new Blob([script], { type: "text/javascript" });
                const { default: deliver, drawn } = await import(URL.createObjectURL(blob));
                deliver({ data: "newer" });
                const withdraw = await deliver({ data: "older" });
                withdraw();
                await new Promise((resolve) => setTimeout(resolve));
                return drawn;
            }""",
            script,
        )
    assert drawn == ["newer"]
