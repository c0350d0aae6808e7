//! Pages of forms.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::gateway::{Client, Gateway, each, serve};
use crate::support::write;

const CHORES: &str = "Chores { roles Me parameters out id key, out room: string, out done: bool
    Me -> Me: Plan[out id, out room]
    Me -> Me: Do[in id, in room, out done]
    Me -> Me: Skip[in id, out done] }";

/// Its rules span enactments, so its forms are never in a store.
const ROTA: &str =
    "Rota { roles Me parameters out id key, out who key, out room: string, out done: bool
    Me -> Me: Plan[out id, out room]
    Me -> Me: Hire[out who]
    Me -> Me: Do[in id, in room, in who, out done] }";

fn start(folder: &TempDir, protocol: &str, systems: &[&str]) -> Gateway {
    let file = write(&folder.path().join("p.bspl"), protocol);
    let name = protocol.split(' ').next().unwrap();
    let system = |it| format!("systems.{it} = {{ protocol = '{name}', roles = {{ Me = 'me' }} }}");
    let config = format!(
        "name = 'me'\nstore = 'me.db'\nlimits.resident = 8\nagents.me = 'udp://127.0.0.1:0'\n{}",
        systems.iter().map(system).collect::<Vec<_>>().join("\n")
    );
    Gateway::start(&mut serve(folder, &file, &[&config]))
}

fn plan(me: &Client, system: &str, ids: impl Iterator<Item = Value>) {
    let plan = |(number, id)| {
        let room = ["hall", "den"][number % 2];
        json!({"message": "Plan", "system": system, "bindings": {"id": id, "room": room}})
    };
    let messages: Value = (0_usize..).zip(ids).map(plan).collect();
    assert_eq!(me.post("/v1/send", &json!({"messages": messages})).0, 200);
}

/// The `id` of each form on all the pages. It calls `between` with each page.
fn ids(me: &Client, query: &str, mut between: impl FnMut(&Value)) -> Value {
    let (mut all, mut after) = (Vec::new(), String::new());
    loop {
        let page = me.get(&format!("/v1/forms?{query}{after}"));
        all.extend(page["forms"].as_array().unwrap().clone());
        between(&page["forms"]);
        let Some(next) = page["next"].as_str() else {
            return each(&all.into(), "/bindings/id");
        };
        after = format!("&after={next}");
    }
}

#[test]
fn pages_have_each_form_once_though_few_are_in_memory_and_they_are_used_up_meanwhile() {
    let folder = TempDir::new().unwrap();
    plan(
        &start(&folder, CHORES, &["main"]).client(),
        "main",
        (0..250).map(Value::from),
    );
    let gateway = start(&folder, CHORES, &["main"]);
    let (me, all) = (gateway.client(), (0..250).collect::<Value>());
    assert_eq!(me.get("/v1/forms")["forms"].as_array().unwrap().len(), 100);
    assert_eq!(ids(&me, "limit=7", |_| {}).as_array().unwrap().len(), 501);
    assert_eq!(
        me.get("/v1/forms?message=Do&limit=250")["next"],
        json!(null)
    );
    assert_eq!(
        ids(&me, "room=den&limit=9", |_| {}),
        (1..250).step_by(2).collect::<Value>()
    );
    assert_eq!(ids(&me, "id=7", |_| {}), json!([7, 7]));

    let skip = |forms: &Value| {
        me.send(
            "Skip",
            &json!({"id": forms[0]["bindings"]["id"], "done": false}),
        );
    };
    assert_eq!(ids(&me, "message=Do&limit=10", skip), all);
    assert_eq!(
        ids(&me, "message=Do", |_| {}).as_array().unwrap().len(),
        225
    );
}

#[test]
fn forms_are_narrowed_by_system_and_by_either_reading_of_a_key() {
    let folder = TempDir::new().unwrap();
    let gateway = start(&folder, CHORES, &["east", "west"]);
    let me = gateway.client();
    plan(
        &me,
        "east",
        [json!(7), json!("7"), json!("a b=c")].into_iter(),
    );
    plan(&me, "west", [json!(7)].into_iter());
    for (query, expected) in [
        ("id=7&limit=1", json!([7, "7", 7])),
        ("id=7&system=west", json!([7])),
        ("key=id=a+b%3Dc", json!(["a b=c"])),
        ("id=7&room=den", json!(["7"])),
        ("id=8", json!([])),
    ] {
        assert_eq!(
            ids(&me, &format!("message=Do&{query}"), |_| {}),
            expected,
            "{query}"
        );
    }
    let unnamed = me.try_send("Plan", &json!({"room": "den"}));
    super::gateway::assert_refused(unnamed, 422, "needs a `system`");
}

#[test]
fn forms_that_span_enactments_are_paged_too() {
    let folder = TempDir::new().unwrap();
    let gateway = start(&folder, ROTA, &["main"]);
    let me = gateway.client();
    me.send("Hire", &json!({"who": "al"}));
    plan(&me, "main", (0..30).map(Value::from));
    assert_eq!(
        ids(&me, "message=Do&limit=4", |_| {}),
        (0..30).collect::<Value>()
    );
    assert_eq!(me.send("Do", &json!({"id": 3, "done": true}))["who"], "al");
}
