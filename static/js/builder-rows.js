// Draws a draft as rows of pickers. It changes the draft in place, and tells its builder, which has the fields.
class Rows {
  static TYPED = "typed";
  static EARLIER = "earlier";
  static COUNT = { kind: "number", whole: true };
  static row = () => ({ type: { kind: "text" }, left: [{}], comparison: "", right: [], missing: "" });

  constructor(builder) {
    this.builder = builder;
    this.comparisons = builder.setup.comparisons;
    this.fields = builder.fields.filter(({ type }) => type.kind !== "unknown");
  }

  field(source) {
    return this.fields.find((field) => field.source === source);
  }

  select(label, value, choices, onchange, className = "") {
    const select = make("select", { "aria-label": label, className }, choices.map((each) => (Array.isArray(each) ? new Option(each[1], each[0]) : each)));
    if (![...select.options].some((option) => option.value === value)) select.append(new Option(value, value));
    select.value = value;
    select.onchange = () => { onchange(select.value); this.builder.changed({ redraw: true }); };
    return select;
  }

  input(label, value, oninput, properties = {}) {
    const input = make("input", { type: "text", autocomplete: "off", "aria-label": label, value: value ?? "", ...properties });
    input.oninput = () => { oninput(input.value); this.builder.changed(); };
    return input;
  }

  button(words, onclick, label = "") {
    const named = label ? { "aria-label": label, title: label } : {};
    return make("button", { type: "button", className: `button quiet small ${label && "square"}`, ...named, onclick: () => { onclick(); this.builder.changed({ redraw: true }); } }, words);
  }

  group(group, remove) {
    const drop = (row) => () => group.rows.splice(group.rows.indexOf(row), 1);
    const join = this.select("How the conditions combine", group.join, [["all", "All"], ["any", "Any"]], (value) => (group.join = value));
    return make(
      "div",
      { className: `condition-group ${remove ? "nested" : ""}` },
      (group.rows.length > 1 || remove) && make("div", { className: "condition-head" }, join, "of these", remove && this.button("✕", remove, "Remove this group")),
      group.rows.map((row) => (row.rows ? this.group(row, drop(row)) : make(
        "div",
        { className: "condition", role: "group", "aria-label": `Condition ${group.rows.indexOf(row) + 1}` },
        "code" in row ? this.code(row) : this.row(row),
        this.button("✕", drop(row), "Remove this condition"),
      ))),
      make(
        "div",
        { className: "condition-tools" },
        this.button("+ Condition", () => group.rows.push(Rows.row())),
        !remove && group.rows.length > 1 && this.button("+ Group", () => group.rows.push({ join: group.join === "all" ? "any" : "all", rows: [Rows.row(), Rows.row()] })),
      ),
    );
  }

  code(row) {
    const box = make("textarea", { className: "code", rows: 1, spellcheck: false, "aria-label": "Condition as code", value: row.code });
    box.oninput = () => { row.code = box.value; this.builder.changed(); };
    return this.builder.completing(box);
  }

  row(row) {
    const [first] = row.left;
    const field = this.field(first.field);
    const hasEarlier = Object.keys(this.builder.settings.earlier ?? {}).length > 0;
    const choices = [["", "Choose a field…"], ...Boxes.options(this.fields.filter((each) => !each.is_second || each === field))];
    if (hasEarlier) choices.push(make("optgroup", { label: "History" }, new Option("Earlier actions", Rows.EARLIER)));
    const picker = this.select("Field", first.earlier ? Rows.EARLIER : (first.field ?? ""), choices, (source) => this.start(row, source));
    if (!first.field && !first.earlier) return make("div", { className: "parts" }, picker);

    const fitting = Object.entries(this.comparisons).filter(([name, each]) => name === row.comparison || this.fits(each, row));
    const comparison = this.select("Comparison", row.comparison, fitting.map(([name, { words }]) => [name, words]), (name) => {
      if (this.comparisons[name].takes !== this.comparisons[row.comparison].takes) row.right = [];
      row.comparison = name;
    }, "comparison");
    const isOptional = [...row.left, ...row.right].some((term) => this.field(term.field)?.is_optional) && !/given|has/.test(row.comparison);
    if (!isOptional && /given/.test(row.comparison)) row.missing = "";
    const missing = [["", "stop with an error"], ["no", "this does not hold"], ["yes", "this holds"]];
    return make(
      "div",
      { className: "parts" },
      picker,
      first.earlier ? this.earlier(first.earlier) : "",
      this.later(row.left, row.type, "Field", !first.earlier),
      comparison,
      this.right(row, field),
      (isOptional || row.missing) && make("div", { className: "when-missing" }, "It can be missing. Then", this.select("If it is missing", row.missing, missing, (value) => (row.missing = value))),
    );
  }

  fits(comparison, row) {
    if (comparison.template.includes("P") && !this.field(row.left[0].field)?.is_optional) return false;
    if (comparison.takes === "list" && (row.left[0].earlier || !this.fields.some(({ type }) => type.kind === "list"))) return false;
    return comparison.is_offered && comparison.kinds.includes(row.type.kind);
  }

  start(row, source) {
    const before = JSON.stringify(row.type);
    const isEarlier = source === Rows.EARLIER;
    row.type = isEarlier ? Rows.COUNT : (this.field(source)?.type ?? { kind: "text" });
    const first = isEarlier ? { earlier: { counts: "done", tool: "", scope: "record", window: "" } } : { field: source };
    if (isEarlier) Object.assign(row, { left: [first], comparison: "at_least", right: [{ text: "1" }], missing: "" });
    else if (before === JSON.stringify(row.type) && row.comparison && !this.field(source)?.choices) row.left[0] = first;
    else {
      Object.assign(row, { left: [first], right: [], missing: "" });
      row.comparison = Object.keys(this.comparisons).find((name) => this.fits(this.comparisons[name], row));
    }
  }

  earlier(earlier) {
    const choose = (label, key, choices) => this.select(label, earlier[key], choices, (value) => (earlier[key] = value));
    return [
      choose("Earlier tool", "tool", [["", "Choose a tool…"], ...Object.entries(this.builder.settings.earlier)]),
      choose("Which count", "counts", [["done", "times done"], ["requested", "times done or under way"]]),
      choose("Whose", "scope", [["record", "on the same record"], ["user", "by the same person"], ["conversation", "in the same conversation"]]),
      make("label", { className: "beside-input" }, "within", this.input("Within", earlier.window, (text) => (earlier.window = text), { placeholder: "any time, or 90 days" })),
    ];
  }

  right(row, field) {
    const { takes } = this.comparisons[row.comparison];
    const item = row.type.kind === "list" ? (row.type.whole ? Rows.COUNT : { kind: "text" }) : row.type;
    if (!takes) return "";
    if (!row.right.length && takes !== "several") row.right.push({});
    if (takes === "days") return make("label", { className: "beside-input" }, this.typed(row.right[0], Rows.COUNT, "Days"), "days");
    if (takes === "item") return this.typed(row.right[0], item, "Value", field?.choices);
    if (takes === "several") return this.several(row, item, field?.choices);
    if (takes === "list") return this.term(row.right[0], { kind: "list" }, "Value");
    const choices = /^is/.test(row.comparison) ? field?.choices : undefined;
    return [this.term(row.right[0], row.type, "Value", choices), this.later(row.right, row.type, "Value", row.right[0].field)];
  }

  several(row, type, choices) {
    if (!choices) {
      if (!row.right.length) row.right.push({});
      return [row.right.map((term, index) => this.typed(term, type, `Value ${index + 1}`)), this.button("+", () => row.right.push({}), "Add a value")];
    }
    const all = { ...Object.fromEntries(row.right.map(({ text }) => [text, text])), ...choices };
    return make("div", { className: "ticks" }, Object.entries(all).map(([text, label]) => make("label", {}, make("input", {
      type: "checkbox",
      checked: row.right.some((term) => term.text === text),
      onchange: ({ target }) => {
        row.right = [...row.right.filter((term) => term.text !== text), ...(target.checked ? [{ text }] : [])];
        this.builder.changed();
      },
    }), ` ${label}`)));
  }

  // The terms after the first, and the button that adds one.
  later(terms, type, label, mayGrow) {
    const isText = type.kind === "text" && this.builder.mode === "value";
    const adds = isText || (["number", "money"].includes(type.kind) && !type.quoted);
    const signs = isText ? [["+", "followed by"]] : [["+", "plus"], ["-", "minus"]];
    return [
      terms.slice(1).map((term, index) => [
        this.select(`Sign before ${label.toLowerCase()} ${index + 2}`, term.minus ? "-" : "+", [...signs, ["", "(remove)"]], (sign) => {
          if (sign) term.minus = sign === "-";
          else terms.splice(index + 1, 1);
        }, "comparison"),
        term.earlier ? this.earlier(term.earlier) : this.term(term, type, `${label} ${index + 2}`),
      ]),
      adds && mayGrow && this.button(isText ? "+" : "±", () => terms.push({}), `${isText ? "Add more to" : "Add to or subtract from"} the ${label.toLowerCase()}`),
    ];
  }

  // A choice between a typed value and the fields of the same kind.
  term(term, type, label, choices, onpick = () => {}) {
    if (term.earlier) return this.earlier(term.earlier);
    const isValue = this.builder.mode === "value";
    const fits = ({ type: its, is_second }) => (type.kind === "unknown" ? !is_second
      : (its.kind === type.kind || (isValue && type.kind === "text" && its.kind === "time")) && !its.minor === !type.minor && !its.quoted === !type.quoted);
    const fields = this.builder.fields.filter((field) => field.source === term.field || fits(field) || (isValue && field.type.kind === "unknown"));
    const typed = { money: "An amount", number: "A number", time: "A date", flag: "Yes or no", list: "Choose a list…" }[type.kind] ?? (choices ? "A choice" : "A text");
    const none = !term.text && this.builder.settings.none;
    const picker = this.select(label, term.field || Rows.TYPED, [[Rows.TYPED, none || typed], ...Boxes.options(fields)], (source) => {
      Object.assign(term, { field: source === Rows.TYPED ? "" : source, text: "" });
      onpick(this.field(source));
    });
    return [(fields.length || term.field || type.kind === "list" || none) && picker, !term.field && !none && type.kind !== "list" && this.typed(term, type, `${label}, typed`, choices)];
  }

  typed(term, type, label, choices) {
    const listed = type.kind === "flag" ? { true: "Yes", false: "No" } : choices;
    if (listed) return this.select(label, term.text ?? "", [["", "Choose…"], ...Object.entries(listed)], (text) => (term.text = text));
    const isValue = this.builder.mode === "value";
    const unit = type.currency || (isValue && type.minor ? "in the smallest unit" : "in its own currency");
    const properties = { money: { inputMode: "decimal", className: "short" }, number: { inputMode: "decimal", className: "short" }, time: isValue ? {} : { type: "date" } };
    const input = this.input(label, term.text, (text) => (term.text = text), properties[type.kind]);
    return type.kind === "money" ? make("span", { className: "beside-input" }, input, unit) : input;
  }

  value(draft, target) {
    if (!draft.terms.length) draft.terms.push({});
    const isOpen = target.type.kind === "unknown";
    const onpick = (field) => isOpen && Object.assign(draft, { type: field?.type ?? { kind: "text" }, terms: draft.terms.slice(0, 1) });
    if (draft.type.kind === "unknown" && !draft.terms[0].field) draft.type = { kind: "text" };
    const [first] = draft.terms;
    const kind = isOpen && (first.field || draft.type.kind === "text") ? target.type : draft.type;
    return make("div", { className: "parts" }, this.term(first, kind, "Value", target.choices, onpick), this.later(draft.terms, draft.type, "Value", first.field || (draft.type.kind === "text" && !target.choices && this.fields.length && !this.builder.settings.none)));
  }
}
