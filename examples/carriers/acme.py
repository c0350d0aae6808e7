"""A carrier in Python. It bids 200 a stop, or just under the best bid so far, and delivers what it wins."""

import enact
from tender import Carrier, msg, out


class Acme(Carrier):
    async def on_invite(self, invite: msg.Invite, e: enact.Enactment[Carrier]) -> None:
        e.send(out.Bid(price=min(200 * len(invite.stops), invite.ceiling - 10)))

    async def on_award(self, award: msg.Award, e: enact.Enactment[Carrier]) -> None:
        e.send(out.Delivered(outcome="delivered"))


enact.Agent("../protocols/tender.bspl", config="acme.toml").role(Acme()).run()
