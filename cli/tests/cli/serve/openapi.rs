//! The OpenAPI document, as public tools judge it.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::gateway::{Gateway, beside_a_socket, serve};
use crate::support::{Finished, purchase, refusal_of_next, write};

/// It has no peers, no `many` role and no facilitator, so nothing that is asked of it leaves it.
const NOTES: &str = "// A stop on the way.
record Stop { place: string, note: string?, weight: float }
enum Mood { glad, sad }
// Notes to oneself.
Notes {
  roles Me
  parameters out id: key int, out done: bool
  private
    // What it costs.
    cost: decimal, at: timestamp, stops: list<Stop>, mood: Mood, blob: bytes, line: uuid, anything
  // Begins a note.
  Me -> Me: Begin[out id, out cost, out at]
  Me -> Me: Add[in id, nil done, out line key, out stops, out mood, out blob, out anything]
  Me -> Me: End[in id, in cost, out done]
}";

fn start(folder: &TempDir) -> Gateway {
    let file = write(&folder.path().join("notes.bspl"), NOTES);
    let config = "name = 'me'\nstore = 'me.db'\nagents.me = 'udp://127.0.0.1:0'\n\
                  systems.main = { protocol = 'Notes', roles = { Me = 'me' } }";
    Gateway::start(serve(folder, &file, &[config]).env("ENACT_TOKEN", "k"))
}

fn python(folder: &TempDir, arguments: &[&str]) -> Finished {
    let mut python =
        Command::new(std::env::var("ENACT_PYTHON").unwrap_or_else(|_| "python3".into()));
    python
        .args(arguments)
        .current_dir(folder)
        .env("no_proxy", "*");
    Finished::from(python.output().unwrap()).success()
}

#[test]
fn each_message_has_its_schema_and_comments() {
    let folder = TempDir::new().unwrap();
    let gateway = start(&folder);
    let document = (gateway.client().with("Authorization", "Bearer k")).get("/openapi.json");
    let schemas = &document["components"]["schemas"];
    assert_eq!(document["info"]["description"], "Notes: Notes to oneself.");
    assert_eq!(schemas["Begin"]["description"], "Begins a note.");
    assert_eq!(
        schemas["Begin"]["properties"]["cost"]["description"],
        "What it costs."
    );
    assert_eq!(schemas["Begin"]["required"], json!(["id", "cost", "at"]));
    assert_eq!(schemas["Begin.send"]["required"], json!(["cost", "at"]));
    assert_eq!(schemas["End.send"]["required"], json!(["done"]));
}

/// Panics at a field that the schema does not name. An object with no `properties` holds values.
fn assert_described(value: &Value, schema: &Value, document: &Value) {
    if let Some(target) = schema["$ref"].as_str() {
        return assert_described(value, document.pointer(&target[1..]).unwrap(), document);
    }
    for item in value.as_array().into_iter().flatten() {
        assert_described(item, &schema["items"], document);
    }
    if let (Some(fields), Some(known)) = (value.as_object(), schema["properties"].as_object()) {
        for (name, field) in fields {
            assert!(known.contains_key(name), "`{name}` is not in {schema}");
            assert_described(field, &known[name], document);
        }
    }
}

#[test]
fn it_describes_every_field_of_an_answer() {
    let (folder, (config, sally)) = (TempDir::new().unwrap(), beside_a_socket("bob", ""));
    let gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    let bob = gateway.client();
    bob.send("RFQ", &json!({"item": "fig"}));
    gateway.hear(&sally, &refusal_of_next(&sally, "no figs"));
    bob.wait_for(1, "refused", "RFQ");
    let document = bob.get("/openapi.json");
    for route in "about backlogs enactments events forms parked systems waiting".split(' ') {
        let path = format!("/v1/{route}");
        let (answer, responses) = (
            bob.get(&path),
            &document["paths"][&path]["get"]["responses"],
        );
        assert_ne!(answer[route], json!([]));
        assert_described(
            &answer,
            &responses["200"]["content"]["application/json"]["schema"],
            &document,
        );
    }
}

#[test]
#[ignore = "needs Python"]
fn a_validator_accepts_it_and_schemathesis_finds_no_fault() {
    let folder = TempDir::new().unwrap();
    let gateway = start(&folder);
    let mut document = (gateway.client().with("Authorization", "Bearer k")).get("/openapi.json");
    write(&folder.path().join("openapi.json"), document.to_string());
    python(&folder, &["-m", "openapi_spec_validator", "openapi.json"]);

    // Otherwise it would spend its time in waiting for events.
    let events = document["paths"]["/v1/events"]["get"]["parameters"].as_array_mut();
    events.unwrap().retain(|it| it["name"] != "wait");
    for path in ["/v1/runs", "/v1/wait"] {
        let body = &mut document["paths"][path]["post"]["requestBody"]["content"];
        body["application/json"]["schema"]["properties"]["wait"]["maximum"] = 0.into();
    }
    write(&folder.path().join("openapi.json"), document.to_string());
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
    let run = format!(
        "-m schemathesis.cli run openapi.json --url {} --checks {checks} --max-examples 25 --seed 1 \
         --phases coverage,fuzzing --no-color",
        gateway.url
    );
    let mut arguments: Vec<_> = run.split_whitespace().collect();
    arguments.extend(["--header", "Authorization: Bearer k"]);
    python(&folder, &arguments);
    let events = (gateway.client().with("Authorization", "Bearer k")).get("/v1/events");
    assert_eq!(
        events["events"][0]["message"], "Begin",
        "nothing was accepted"
    );
}
