// KQML, in which agents ask and tell one another what no protocol covers. The agent does all the parsing and printing.

export { type Expr, Message, Source, Word } from "./expressions.js";
export { Refusal, type Request, type Router, Sorry, type Topic } from "./router.js";
