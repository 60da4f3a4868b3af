"""Golden questions for the sample documents, which the retrieval audit asks. They are model-labelled."""

from retrieval.audit.golden import save_question
from retrieval.models import Collection

# By collection, each with the document that answers it, or none if the search must abstain.
QUESTIONS = {
    "policies": {
        "How long do customers have to return an item?": ["refund-policy.md"],
        "Does a broken item have to be sent back?": ["refund-policy.md"],
        "How much is express delivery?": ["shipping-policy.md"],
        "When does a parcel count as lost?": ["shipping-policy.md"],
        "How long is the warranty on furniture?": ["support-handbook.md"],
        "What credit score does a new company need?": ["customer-onboarding.md"],
        "When does an invoice match its purchase order?": ["supplier-invoices.md"],
        "Where can visitors park?": [],
    },
    "finance": {
        "When is an unpaid balance written off?": ["write-offs-and-fraud.md"],
        "What counts as a fraud signal?": ["write-offs-and-fraud.md"],
        "What is the goodwill budget?": ["write-offs-and-fraud.md"],
        "Who waters the office plants?": [],
    },
}


def add_to(collection: Collection) -> None:
    for question, expected in QUESTIONS[collection.name].items():
        save_question(collection=collection, question=question, expected=expected, actor=None)
