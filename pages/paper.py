"""The paper's claims, each with our finding and the results behind it."""

import streamlit as st

from irm_core.paper import claims, designs, records, tables
from irm_core.results.glossary import TERMS
from irm_core.ui import controls, exporting, shell
from irm_core.ui.views import paper_charts

shell.set_up(
    "The paper's claims, tested",
    "*What Is Missing in IRM Training and Evaluation?* (Zhang et al., ICLR 2023) came without "
    "code. These are real runs of our own implementation, beside the figures on its poster.",
)
titles = {name: f"{n} · {claim.title}" for n, (name, claim) in enumerate(claims.CLAIMS.items(), 1)}
claim = claims.CLAIMS[controls.segments("Claim", "claim", titles, label_visibility="collapsed")]
evidence = {name: records.shipped(name) for name in designs.NAMES}
tests = list(claim.tests(evidence))

st.markdown(f"**The paper:** {claim.statement}  \n**Our finding:** {claims.finding(tests)}")
exporting.table(claims.table(tests))
st.caption(f"{claims.METHOD} {claim.caveat}")

for name in claim.sources:
    for summary in tables.summaries(name, evidence[name]):
        st.subheader(summary.title, anchor=False)
        paper_charts.draw(name, evidence[name])
        exporting.table(summary)
    st.caption(f"To make it again: `irm-lab reproduce {name} --fresh`")
st.caption(" ".join(TERMS[term] for term in ("beta", "average", "gap", "tuned")))
