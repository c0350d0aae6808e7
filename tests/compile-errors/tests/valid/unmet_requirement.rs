enact::protocol! {
    Order {
        roles Buyer, Seller
        parameters out id key
        private paid

        Buyer -> Seller: Ask[out id]
        Buyer -> Seller: Pay[in id, out paid]
        Seller -> Buyer: Ship[in id, in paid]

        always Ask.1 . paid & (no Ship | Seller:Pay < Ship)
    }
}
