// A carrier in TypeScript. It bids 190 a stop, or well under the best bid so far, and delivers what it wins.

import { Agent, type Enactment } from "enact";
import { Carrier, type msg, out } from "./tender.js";

class Bolt extends Carrier {
  override onInvite(invite: msg.Invite, e: Enactment<Carrier>) {
    const [usual, undercut] = [190n * BigInt(invite.stops.length), invite.ceiling - 15n];
    e.send(out.Bid({ price: usual < undercut ? usual : undercut }));
  }

  override onAward(_: msg.Award, e: Enactment<Carrier>) {
    e.send(out.Delivered({ outcome: "delivered" }));
  }
}

await new Agent("../protocols/tender.bspl", { config: "bolt.toml" }).role(new Bolt()).run();
