//! Members and invitations.

use serde_json::json;
use tempfile::TempDir;

use super::gateway::{Gateway, assert_refused, each, serve};
use crate::facilitator::Running;
use crate::support::root;

#[test]
fn parties_find_one_another_form_a_tender_and_enact_it() {
    let (folder, hub) = (TempDir::new().unwrap(), Running::start());
    let start = |name: &str, flags: &[&str]| {
        let config = format!("name = '{name}'\nfacilitator = 'tcp://{}'", hub.socket);
        let file = root("examples/protocols/tender.bspl");
        Gateway::start(serve(&folder, &file, &[&config]).args(flags))
    };
    let gateways = [
        start("acme", &["--accept", "Carrier"]),
        start("bolt", &["--accept", "Carrier", "--accept-from", "other"]),
        start("cart", &[]),
        start("ship", &["--accept", "Shipper"]),
    ];
    let [acme, _, cart, ship] = gateways.each_ref().map(Gateway::client);
    let schemas = &acme.get("/openapi.json")["components"]["schemas"];
    assert!(schemas["Bid.send"].is_object() && schemas["Award.send"].is_null());
    assert_eq!(
        ship.get("/v1/discover?role=Carrier")["agents"],
        json!(["acme", "bolt"])
    );

    let tender = |carrier| {
        let roles = json!({"Shipper": "ship", "Carrier": [carrier]});
        json!({"system": "may", "protocol": "Tender", "roles": roles})
    };
    assert_refused(
        ship.post("/v1/invite", &tender("bolt")),
        409,
        "`bolt` declines",
    );
    assert_eq!(ship.post("/v1/invite", &tender("acme")).0, 200);
    assert_eq!(
        cart.post("/v1/invite", &tender("cart")).1["playing"],
        json!(["Carrier"])
    );
    let roles = json!({"Shipper": "ship", "Carrier": ["acme", "cart"]});
    assert_eq!(ship.get("/v1/systems")["systems"][0]["roles"], roles);
    let members = |path, agent| ship.post(path, &json!({"agent": agent}));
    assert_eq!(
        members("/v1/remove_member", "cart").1,
        json!({"members": ["acme"]})
    );
    assert_refused(
        members("/v1/remove_member", "dray"),
        409,
        "never been a member",
    );

    ship.send("Open", &json!({"stops": [{"place": "Ulm"}]}));
    ship.send("Round", &json!({"round": 1, "ceiling": 900}));
    assert_refused(
        ship.try_send("Invite", &json!({})),
        422,
        "no value for `carrier`",
    );
    let invite = |carrier| ship.try_send("Invite", &json!({"carrier": carrier}));
    assert_refused(invite("cart"), 409, "no longer a member");
    assert_eq!(
        members("/v1/add_member", "cart").1,
        json!({"members": ["acme", "cart"]})
    );
    for (name, carrier, price) in [("acme", &acme, 800), ("cart", &cart, 700)] {
        assert_eq!(invite(name).0, 200);
        carrier.wait_for(1, "received", "Invite");
        assert_eq!(
            carrier.send("Bid", &json!({"price": price}))["carrier"],
            name
        );
    }
    ship.wait_for(2, "received", "Bid");
    let bids = ship.get("/v1/forms?message=Award");
    assert_eq!(
        each(&bids["forms"], "/bindings/carrier")
            .as_array()
            .unwrap()
            .len(),
        2
    );
    let contract = "01930000-0000-7000-8000-000000000001";
    ship.send(
        "Award",
        &json!({"price": 700, "closed": true, "contract": contract}),
    );
    cart.wait_for(1, "received", "Award");
    cart.send("Delivered", &json!({"outcome": "on time"}));
    assert_eq!(
        ship.wait_for(1, "complete", "Delivered")["bindings"]["carrier"],
        "cart"
    );
}
