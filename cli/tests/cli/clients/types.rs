//! What the type checkers and linters say of generated modules and skeletons.

use std::collections::BTreeSet;

use super::{LANGUAGES, Project, awkward};
use crate::crates::well_formed;
use crate::support::{enact, purchase, root};

const TSC: &str = "tsc --strict --noEmit --module nodenext --types node";

fn generated(file: &str, language: &str) -> String {
    enact(&["gen", file, "--lang", language]).success().stdout
}

/// Each file's module, and skeletons for so many roles of its first protocol, go through each tool at once.
fn assert_clean(files: &[String], roles: usize) {
    let project = Project::new();
    for (number, file) in files.iter().enumerate() {
        let description: serde_json::Value =
            enact(&["describe", file]).success().stdout.parse().unwrap();
        let protocol = &description["protocols"][0];
        let name = protocol["name"].as_str().unwrap();
        for (language, extension) in LANGUAGES.into_iter().zip(["py", "ts"]) {
            let write =
                |stem: &str, code: &str| project.write(&format!("{stem}.{extension}"), code);
            write(&format!("all{number}"), &generated(file, language));
            let options = [file, "--lang", language, "--protocol", name];
            for (position, role) in protocol["roles"]
                .as_array()
                .unwrap()
                .iter()
                .take(roles)
                .enumerate()
            {
                let role = ["--role", role["name"].as_str().unwrap()];
                let code = enact(&[&["skeleton"], &options[..], &role].concat())
                    .success()
                    .stdout;
                // Its heading says which module it needs.
                let needs_own = code.contains(" --protocol ");
                let module = format!("{}{number}", if needs_own { "own" } else { "all" });
                if needs_own && position == 0 {
                    write(
                        &module,
                        &enact(&[&["gen"], &options[..]].concat()).success().stdout,
                    );
                }
                let named = code.split_once(&format!("{language} > ")).unwrap().1;
                let named = named.split('.').next().unwrap();
                let code = (code.replace(&format!("from {named} "), &format!("from {module} ")))
                    .replace(&format!("\"./{named}.js\""), &format!("\"./{module}.js\""));
                write(&format!("role{number}_{position}"), &code);
            }
        }
    }
    project.write("tsconfig.json", "{}");
    project
        .run("python -m ruff check --no-cache --output-format concise")
        .success();
    project
        .run("python -m mypy --strict --exclude node_modules .")
        .success();
    let stricter =
        "--erasableSyntaxOnly --verbatimModuleSyntax --noUnusedLocals --noImplicitOverride";
    project.run(&format!("{TSC} {stricter}")).success();
    project.run("biome lint --error-on-warnings").success();
}

#[test]
#[ignore = "needs Python and Node"]
fn awkward_names_and_comments_stay_text() {
    assert_clean(
        &[well_formed(&["tests/protocols"]), vec![awkward()]].concat(),
        usize::MAX,
    );
}

#[test]
#[ignore = "needs Python, Node and ../shared"]
fn the_clients_code_for_every_well_formed_file_is_clean() {
    let all = well_formed(&[
        "../shared/cases",
        "../shared/conformance",
        "../shared/corpus/reference",
        "../shared/many-agents",
        "../shared/several-values",
    ]);
    assert!(all.len() > 140);
    assert_clean(&all, 1);
}

/// Checks a program, in which just the lines that end with `wrong` must have an error.
fn assert_faults(language: &str, file: &str, program: &str, checker: &str) {
    let project = Project::new();
    let extension = file.rsplit('.').next().unwrap();
    let module = generated(&root("examples/protocols/tender.bspl"), language);
    project.write(&format!("protocol.{extension}"), module);
    project.write(file, program);
    let said = project.run(&format!("{checker} {file}")).stdout;
    let errors = said.lines().filter(|line| line.contains(": error"));
    let found: BTreeSet<usize> = errors
        .map(|line| {
            line.strip_prefix(file)
                .unwrap()
                .split([':', '(', ','])
                .nth(1)
                .unwrap()
                .parse()
                .unwrap()
        })
        .collect();
    let marked = (1..)
        .zip(program.lines())
        .filter(|(_, line)| line.ends_with(" wrong"));
    let marked: BTreeSet<usize> = marked.map(|(number, _)| number).collect();
    assert!(!marked.is_empty());
    assert_eq!(found, marked, "{said}");
}

#[test]
#[ignore = "needs Python"]
fn mypy_rejects_a_wrong_field_a_wrong_type_and_another_roles_message() {
    let program = r#"import enact
from protocol import Carrier, Shipper, commitment, form, msg, out, types
class Acme(Carrier):
    async def on_invite(self, invite: msg.Invite, e: enact.Enactment[Carrier]) -> None:
        e.send(out.Bid(price=invite.ceiling - len(invite.stops[0].place)))
        e.send(out.Bid(cost=1))  # wrong
        e.send(out.Bid())  # wrong
        e.send(out.Bid(price=1, load="timber"))  # wrong
        e.send(out.Bid(price="1"))  # wrong
        e.send(out.Withdraw(closed=True, outcome="none"))  # wrong
        print(invite.price)  # wrong
        print(invite.stops[0].note.upper())  # wrong
    async def on_award(self, award: msg.Bid, e: enact.Enactment[Carrier]) -> None: ...  # wrong
async def decide(agent: enact.Agent, d: enact.Decision) -> None:
    d.send(await d.forms(form.Bid).one(), out.Bid(price=1))
    d.send(await d.forms(form.Award).one(), out.Bid(price=1))  # wrong
    await agent.begin(Shipper, "main", out.Open(load="a", stops=[types.Stop(place="Ulm")]))
    await agent.begin(Shipper, "main", out.Open(load="a", stops=[types.Stop(place=1)]))  # wrong
    await agent.begin(Carrier, "main", out.Open(load="a", stops=[]))  # wrong
    late = await d.commitments(commitment.Delivery, load="a").in_system("main").in_state("violated").one()
    print(late.keys.load.upper(), late.debtor)
    print(late.keys.price)  # wrong
    d.commitments(commitment.Delivery).in_state("late")  # wrong
    d.commitments(msg.Award)  # wrong
    async def claim(d: enact.Decision, late: enact.Owed[commitment.Delivery]) -> None: ...
    agent.decide_on(enact.Trigger.reached(commitment.Delivery, "violated"))(claim)
    agent.decide_on(enact.Trigger.reached(commitment.Payment, "violated"))(claim)  # wrong
"#;
    assert_faults("python", "acme.py", program, "python -m mypy --strict");
}

#[test]
#[ignore = "needs Node"]
fn tsc_rejects_a_wrong_field_a_wrong_type_and_another_roles_message() {
    let program = r#"import type * as enact from "enact";
import { Trigger } from "enact";
import { Carrier, Shipper, commitment, form, msg, out } from "./protocol.js";
class Acme extends Carrier {
  override onInvite(invite: msg.Invite, e: enact.Enactment<Carrier>) {
    e.send(out.Bid({ price: invite.ceiling - BigInt(invite.stops[0].place.length) }));
    e.send(out.Bid({ cost: 1n })); // wrong
    e.send(out.Bid({})); // wrong
    e.send(out.Bid({ price: 1n, load: "timber" })); // wrong
    e.send(out.Bid({ price: 1 })); // wrong
    e.send(out.Withdraw({ closed: true, outcome: "none" })); // wrong
    console.log(invite.price); // wrong
    console.log(invite.stops[0].note.length); // wrong
  }
  override onAward(award: msg.Bid, e: enact.Enactment<Carrier>) {} // wrong
  override whenBid(bid: form.Bid, e: enact.Enactment<Shipper>) {} // wrong
  override onBid() {} // wrong
}
async function decide(agent: enact.Agent, d: enact.Decision) {
  d.send(await d.forms(form.Bid, { load: "a" }).one(), out.Bid({ price: 1n }));
  d.send(await d.forms(form.Award).one(), out.Bid({ price: 1n })); // wrong
  d.send(await d.sent(msg.Bid).one(), out.Bid({ price: 1n })); // wrong
  d.forms(form.Bid, { lode: "a" }); // wrong
  d.forms(msg.Bid); // wrong
  await agent.begin(Shipper, "main", out.Open({ load: "a", stops: [{ place: "Ulm" }] }));
  await agent.begin(Shipper, "main", out.Open({ load: "a", stops: [{ place: 1 }] })); // wrong
  await agent.begin(Carrier, "main", out.Open({ load: "a", stops: [] })); // wrong
  agent.on(Carrier, msg.Invite, (invite, e) => e.send(out.Bid({ price: invite.ceiling })));
  agent.on(Shipper, msg.Bid, (bid, e) => e.send(out.Bid({ price: bid.price }))); // wrong
  const late = await d.commitments(commitment.Delivery, { load: "a" }).inSystem("main").inState("violated").one();
  console.log(late.keys.load.length, late.debtor);
  console.log(late.keys.price); // wrong
  d.commitments(commitment.Delivery).inState("late"); // wrong
  d.commitments(msg.Award); // wrong
  const claim = (_: enact.Decision, late: enact.Owed<commitment.Delivery>) => late.keys.load;
  agent.decideOn(Trigger.reached(commitment.Delivery, "violated"), claim);
  agent.decideOn(Trigger.reached(commitment.Payment, "violated"), claim); // wrong
}
"#;
    assert_faults("typescript", "acme.ts", program, TSC);
}

#[test]
#[ignore = "needs Node"]
fn the_manuals_typescript_compiles() {
    let project = Project::new();
    project.write("purchase.ts", generated(&purchase(), "typescript"));
    let tender = root("examples/protocols/tender.bspl");
    project.write("tender.ts", generated(&tender, "typescript"));
    let pages = [
        "docs/typescript.md",
        "docs/recipes/another-language.md",
        "clients/typescript/README.md",
    ];
    let pages = pages
        .map(|page| std::fs::read_to_string(root(page)).unwrap())
        .concat();
    for (number, rest) in pages.split("```ts\n").enumerate().skip(1) {
        project.write(
            &format!("block{number}.ts"),
            rest.split_once("```").unwrap().0,
        );
    }
    assert!(project.path("block5.ts").exists());
    project.write("tsconfig.json", "{}");
    project.run(TSC).success();
}

#[test]
fn a_module_has_the_comments_and_names_each_protocol_only_if_it_has_several() {
    let (freight, money) = (
        root("tests/protocols/freight.bspl"),
        root("tests/protocols/money.bspl"),
    );
    for language in LANGUAGES {
        let arguments = ["gen", &freight, "--import", &money, "--lang", language];
        let both = enact(&arguments).success().stdout;
        for part in [
            "class FreightShipper",
            "class BillingShipper",
            "As the driver knows it.",
            "The euro.",
        ] {
            assert!(both.contains(part), "{part}");
        }
        let one = enact(&[&arguments[..], &["--protocol", "Billing"]].concat())
            .success()
            .stdout;
        insta::assert_snapshot!(format!("billing_in_{language}"), one.replace(&root(""), ""));
    }
    enact(&["gen", &freight, "--import", &money, "--protocol", "Billing"])
        .assert_fault("is for Python and TypeScript");
}

#[test]
fn a_fingerprint_changes_with_names_and_types_and_with_nothing_else() {
    let source = "enum Size { small, large } record Box { size: Size, note: string? }
        Post { roles A, B  parameters out id: key int, out boxes: list<Box>, out fee: int
          A -> B: Send[out id, out boxes]
          B -> A: Bill[in id, out fee]
          commitment Billing B to A create Send discharge Bill }";
    let project = Project::empty();
    let fingerprint = |source: &str| {
        let code = generated(&project.write("post.bspl", source), "python");
        let line = code.lines().find(|it| it.starts_with("_protocol = "));
        line.unwrap().to_owned()
    };
    let first = fingerprint(source);
    for (old, new, is_same) in [
        ("A -> B", "// Posts it.\nA -> B", true),
        ("[out id, out boxes]", "[out boxes, out id]", true),
        ("small, large", "large, small", true),
        ("Box", "Crate", true),
        ("Size", "Bulk", true),
        ("small, large", "small, large, huge", false),
        ("string?", "string", false),
        ("fee: int", "fee: decimal", false),
        ("fee: int", "fee: int = 1", false),
        ("in id,", "in id, in boxes,", false),
        ("Billing", "Charging", false),
    ] {
        assert!(source.contains(old));
        assert_eq!(
            fingerprint(&source.replace(old, new)) == first,
            is_same,
            "{new}"
        );
    }
}
