use accentor_engine::scoring::fixtures::make_assessment;

use super::*;
use crate::review::tests::build_scored_recording;

#[test]
fn html_policy_holds_hash_of_embedded_script() {
    let page = render_student_page("One", &build_scored_recording("Ana", make_assessment("Go")), None);
    let script = page.split_once("<script>").unwrap().1.split_once("</script>").unwrap().0;
    assert!(script.contains("async () => {"), "the script was escaped: {script}");
    assert!(
        page.contains(&format!("script-src 'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(script))))
    );
}
