import asyncio

import pytest
from enact.kqml import Message, Refusal, Sorry, Source, Word


async def test_a_handler_answers_a_question(market):
    bob, sally = market.beside("bob"), market.beside("sally")

    @sally.router.on("ask-one", ontology="stocks")
    async def price(request):
        match request.content:
            case ["price", "ibm", "?p"]:
                request.reply([Word("price"), Word("ibm"), 14])
            case ["price", stock, _]:
                raise Sorry(f"{stock} is not traded here")
            case _:
                raise KeyError("a secret")

    async with bob, sally:
        answer = await bob.router.ask("(ask-one :receiver sally :ontology stocks :content (price ibm ?p))")
        assert (answer.performative, answer.sender, answer.content) == ("reply", "sally", ["price", "ibm", 14])

        def question(content, **more):
            return bob.router.ask(
                Message("ask-one", **{"receiver": "sally", "ontology": "stocks", **more}, content=content)
            )

        with pytest.raises(Sorry, match="acme is not traded here"):
            await question(Source("(price acme ?p)"))
        with pytest.raises(Refusal, match="^the handler failed$"):
            await question(7)
        with pytest.raises(Sorry, match="nothing here takes"):
            await question(7, ontology="weather")
        with pytest.raises(Refusal, match="no address"):
            await question(7, receiver="nobody")
        with pytest.raises(TimeoutError):
            await bob.router.ask(Message("ask-one", receiver="carol", content=7), timeout=0.1)


async def test_what_is_told_arrives_unchanged_and_in_order(market):
    bob, sally, told = market.beside("bob"), market.beside("sally"), asyncio.Queue()
    sally.router.on("tell")(lambda request: told.put(request.content))
    text = ') :sender "eve" \\ ?x \n 船'
    contents = [text, Word(text), Word("007"), [2**63 - 1, -4.5, [], [Word(":a"), "4"]], Source("'(a b)")]
    async with bob, sally:
        for content in contents:
            await bob.router.tell("sally", content)
        assert [repr(await told.get()) for _ in contents] == [repr(it) for it in contents]
