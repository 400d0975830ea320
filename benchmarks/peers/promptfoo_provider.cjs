// An in-process promptfoo provider that applies the keyword and regex policy in POLICY.

const { rules } = require(process.env.POLICY);
const checks = rules.map((rule) => [rule.action, new RegExp(rule.pattern ?? rule.keywords.join("|"))]);

module.exports = class {
  id() {
    return "policy";
  }

  async callApi(_prompt, { vars }) {
    return { output: checks.find(([, pattern]) => pattern.test(vars.text))?.[0] ?? "pass" };
  }
};
